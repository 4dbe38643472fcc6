"""From labels as they were written to classes, sets of classes or numbers."""

from seqleak.inputs.labels.classes import ClassCounter
from seqleak.inputs.labels.inference import TASK_TYPES, read_label_scheme, read_labels
from seqleak.inputs.labels.scheme import Labels, LabelScheme

__all__ = ["TASK_TYPES", "ClassCounter", "LabelScheme", "Labels", "read_label_scheme", "read_labels"]
