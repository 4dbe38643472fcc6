"""Giving each cause of a report its remedy, and the command for it on the user's own inputs and flags."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from seqleak.audit.cures import Cure, cure_of
from seqleak.core.causes import PRETRAINING
from seqleak.core.settings import SPLITS, Settings, flag
from seqleak.engine.workspace import Workspace
from seqleak.inputs.names import split_in_name
from seqleak.report.schema import Report

GENOME_TO_FILL_IN = "GENOME.fa"
_FILES = ("path", "data", *SPLITS)
_OF_THE_MACHINE = ("threads", "memory_limit", "workdir", "scheduler")  # a report must not depend on these
_Option = tuple[str, Any]


class _NotTypable(Exception):
    """The audit was given something that only Python can give, such as a frame."""


def add_commands(workspace: Workspace, report: Report) -> None:
    for cause in report["verdict"]["causes"]:
        cure = cure_of(cause, report)
        cause.update({"remedy": cure.remedy, "command": None})
        if not cure.words:
            continue
        try:
            cause["command"] = shlex.join(_words(workspace, cure, cause["id"]))
        except _NotTypable:
            cause["remedy"] += f" Save the task to files, and give them to `{shlex.join(['seqleak', *cure.words])}`."
        else:
            if cure.needs_genome and not workspace.settings.genome:
                cause["remedy"] += f" Put the genome's FASTA file in the place of {GENOME_TO_FILL_IN}."


def _words(workspace: Workspace, cure: Cure, cause: str) -> list[str]:
    command, *own_flags = cure.words
    options = [option for option in _options(workspace) if flag(option[0]) not in own_flags]
    if cause != PRETRAINING.id:  # with a genome as the corpus, any other cure would lose the whole test set
        options = [option for option in options if option[0] not in ("corpus", "supervised")]
    if cure.needs_genome and not workspace.settings.genome:
        options.append(("genome", GENOME_TO_FILL_IN))
    paths = [_not_a_flag(value) for name, value in options if name == "path"]
    words = paths if len(paths) == 1 else [word for path in paths for word in ("--data", path)]
    for name, value in options:
        if name != "path":
            words += (
                [flag(name)] if value is True else [flag(name), _not_a_flag(value) if name in _FILES else str(value)]
            )
    return ["seqleak", command, *words, *own_flags, "--out-dir", _not_a_flag(_out_dir(workspace, cure))]


def _options(workspace: Workspace) -> Iterator[_Option]:
    """What the audit was given, other than defaults. A flag that may repeat comes once for each value."""
    settings, keywords = workspace.settings, workspace.task.keywords
    if keywords is None or keywords.get("unsplit"):
        raise _NotTypable
    given = {
        field.name: value for field in fields(Settings) if (value := getattr(settings, field.name)) != field.default
    }
    for name, value in (keywords | given).items():
        if name in _FILES:
            yield from _files(name, value)
        elif name not in _OF_THE_MACHINE and value is not False:
            yield from ((name, one) for one in (value if isinstance(value, tuple) else [_joined(name, value)]))
    for name, reference in workspace.references.items():
        if reference.keywords is None:
            raise _NotTypable
        yield "reference", f"{name}={','.join(path for _, path in _files('path', reference.keywords['path']))}"


def _files(name: str, value: Any) -> Iterator[_Option]:
    if isinstance(value, list):
        yield from (option for one in value for option in _files(name, one))
    elif isinstance(value, Mapping):
        for key, paths in value.items():
            if (split := split_in_name(key)[0]) not in range(len(SPLITS)):
                raise _NotTypable
            yield from _files(SPLITS[split or 0], paths)
    else:
        yield name, value


def _joined(name: str, value: Any) -> Any:
    """A list or a dict from Python, as its flag takes it."""
    if isinstance(value, Mapping):
        if not all(isinstance(entry, str) for entry in value.values()):
            raise _NotTypable
        return ",".join(f"{key}={entry}" for key, entry in value.items())
    if isinstance(value, list) and name == "labels":
        raise _NotTypable
    return ",".join(map(str, value)) if isinstance(value, list) else value


def _out_dir(workspace: Workspace, cure: Cure) -> str:
    """In the working directory, unless that lies within the task, whose next audit would find the result too."""
    name = re.sub(r"[^\w.+-]+", "_", workspace.task.name)[:100].lstrip(".")
    folders = (Path(path).expanduser().resolve() for key, path in _options(workspace) if key in _FILES)
    around = next((folder for folder in folders if Path.cwd().is_relative_to(folder)), None)
    return os.path.relpath((around.parent if around else Path.cwd()) / f"{name}-{cure.result}")


def _not_a_flag(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path
