"""The report of an audit: its types, stored copies and renderings."""
