"""--unseen: which sequence of a pair must be new to a model."""

from seqleak.core.errors import InputError
from seqleak.core.settings import BOTH, Settings
from seqleak.inputs import Task
from seqleak.inputs.names import listed


def unseen_element(task: Task, settings: Settings) -> int | None:
    """The one element whose relatives count, or None where those of every element do."""
    if settings.unseen is None or (settings.unseen.lower() == BOTH and task.elements):
        return None
    for spell in (str, str.lower):
        if spell(settings.unseen) in (names := [spell(name) for name in task.elements]):
            return names.index(spell(settings.unseen))
    columns = listed(task.elements, 5) if task.elements else "this task has none"
    raise InputError(
        f"--unseen takes {BOTH} or a sequence column ({columns}), not {settings.unseen!r}. "
        "To keep the values of another column together, give --group-col."
    )
