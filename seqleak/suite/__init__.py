"""Auditing many tasks, and comparing them with each other."""
