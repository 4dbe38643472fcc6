"""Which files make a task, and what their names and places say."""
