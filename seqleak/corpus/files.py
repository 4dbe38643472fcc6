"""The files of each corpus that --corpus names."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from seqleak.core.errors import InputError
from seqleak.core.settings import Settings, comma_list
from seqleak.inputs.files import reading
from seqleak.inputs.names import listed, natural_order, stem_and_extension

SINCE = "v3.0"
# What lies beside the shards in a folder. Any other file must be readable, or its items would pass for unseen.
_COMPANION = re.compile(
    r"([._]|seqleak-corpus-).*|(readme|licen[cs]e|changelog|(md5|sha\d*|check)sums?|dataset_infos?|dataset_dict|state)(\.\w+)?"
    r"|.*\.(fai|gzi|tbi|csi|dict|sizes|md5|sha\d*|crc|md|ya?ml|log|py|sh|html|pdf|png|gff3?|gtf)(\.gz)?",
    re.IGNORECASE,
)


def corpus_files(settings: Settings) -> dict[str, list[Path]]:
    """By name. A name that is given twice has the files of both."""
    if settings.corpus and not settings.since(SINCE):
        raise InputError(f"--corpus is not part of rule set {settings.rules}. It needs {SINCE} or later.")
    corpora: dict[str, list[Path]] = {}
    for name, paths in map(_name_and_paths, settings.corpus):
        files = [file for path in paths for file in _files(name, os.path.expanduser(path))]
        corpora[name] = list(dict.fromkeys([*corpora.get(name, ()), *files]))
    if unknown := [name for name in settings.supervised if name not in corpora]:
        known = f"The corpora are {listed(corpora)}." if corpora else "No --corpus is given."
        raise InputError(f"--supervised {unknown[0]} is not the name of a corpus. {known}")
    return corpora


def stamp(path: Path) -> tuple[str, int, int]:
    """What tells that a file is unchanged, without reading it."""
    with reading(path):
        status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns


def _name_and_paths(argument: str) -> tuple[str, tuple[str, ...]]:
    """A path may hold `=` or a comma itself, so one that exists is never taken apart."""
    name, is_named, paths = argument.partition("=")
    if not is_named or os.path.exists(os.path.expanduser(argument)):
        name, paths = stem_and_extension(os.path.basename(os.path.abspath(argument)))[0], argument
    listed_paths = (paths,) if os.path.exists(os.path.expanduser(paths)) else comma_list(paths)
    if not name.strip() or not listed_paths:
        raise InputError(f"--corpus needs NAME=PATH[,PATH], not {argument!r}.")
    return name.strip(), listed_paths


def _files(name: str, path: str) -> list[Path]:
    if os.path.lexists(path):
        matches = [path]
    elif not (matches := [match for match in glob.glob(path, recursive=True) if not _is_companion(match)]):
        raise InputError(f"The corpus {name} cannot be read: {path} does not exist.")
    with reading(path):
        files = [file for match in matches for file in (_under(match) if os.path.isdir(match) else [match])]
    if not files:
        raise InputError(f"The corpus {name} has no shards in {path}.")
    return [Path(file) for file in sorted(set(files), key=natural_order)]


def _under(folder: str) -> Iterator[str]:
    with reading(folder), os.scandir(folder) as entries:
        kept = [entry for entry in entries if not _is_companion(entry.name)]
    for entry in kept:
        yield from _under(entry.path) if entry.is_dir() else [entry.path]


def _is_companion(path: str) -> bool:
    return bool(_COMPANION.fullmatch(os.path.basename(path)))
