"""Files, folders and frames, read as one task.

`gather` opens what the user named as tables (`formats`, `folders`), `resolve` settles what their columns mean
(`roles`), and a `Task` streams them as items. Only `load_task` and `load_reference` are public.
"""

from seqleak.inputs.labels import Labels, LabelScheme, read_label_scheme, read_labels
from seqleak.inputs.layout.discovery import find_tasks
from seqleak.inputs.load import load_reference, load_task, read_table
from seqleak.inputs.shards import Shard
from seqleak.inputs.source import Source
from seqleak.inputs.task import Task

__all__ = [
    "LabelScheme",
    "Labels",
    "Shard",
    "Source",
    "Task",
    "find_tasks",
    "load_reference",
    "load_task",
    "read_label_scheme",
    "read_labels",
    "read_table",
]
