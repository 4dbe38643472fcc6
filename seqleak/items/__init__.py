"""A task's items and distinct sequences as tables, and what is measured on each alone."""
