"""Auditing a task. This module is public."""

from seqleak.audit.run import run_audit
from seqleak.core.errors import InputError
from seqleak.inputs import load_reference, load_task

__all__ = ["InputError", "load_reference", "load_task", "run_audit"]
