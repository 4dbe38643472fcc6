"""A report as JSON, Markdown, HTML and terminal text."""
