"""One reading of the corpora for all tasks of a suite."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from seqleak.checks import link_criteria, resolve_thresholds
from seqleak.core.errors import InputError
from seqleak.core.settings import Settings
from seqleak.corpus.corpora import (
    Corpora,
    Wanted,
    read_corpora,
    remove_checkpoints,
    searched_elements,
    wanted_sequences,
)
from seqleak.corpus.seen import held_out_items
from seqleak.engine.engine import open_engine
from seqleak.engine.steps import Progress, Steps
from seqleak.engine.workspace import Workspace
from seqleak.inputs import Task


@contextmanager
def corpora_of_tasks(tasks: Sequence[Task], settings: Settings, progress: Progress) -> Iterator[Corpora]:
    """The result lies in the scratch folder of an engine that stays open meanwhile."""
    criteria = link_criteria(resolve_thresholds(settings), settings.rules)
    with open_engine(settings) as engine:
        workspace = Workspace(engine, tasks[0], settings, criteria=criteria, step=Steps(progress))
        yield read_corpora(workspace, (some for task in tasks for some in _wanted(workspace, task)))
        remove_checkpoints(engine)


def _wanted(shared: Workspace, task: Task) -> Iterator[Wanted]:
    workspace = replace(shared, task=task, identity=object())
    with suppress(InputError):  # the task's own audit reports it
        yield from wanted_sequences(workspace, searched_elements(workspace, held_out_items(workspace)))
    workspace.forget()
