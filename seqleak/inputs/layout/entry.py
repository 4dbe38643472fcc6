"""A file of a task, with what its name and place say."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from seqleak.inputs.names import NUMBERED_FOLD, distinctive_parts, split_in_name, stem_and_extension

SHARD = re.compile(
    r"(?i)[-_.]?[0-9]+-of-[0-9]+(-[0-9a-f]+)?|^0[0-9]{2,}$|^(part|shard|chunk|batch|data|chr)[-_.]?([0-9].*|[xym])$"
)


@dataclass(frozen=True)
class Entry:
    """A file, or a folder of files with one item each."""

    path: Path
    split: int | None = None
    stem: str = ""  # what the name says besides the split
    label: str | None = None  # the class, if the names turn out to be classes
    partitions: tuple[tuple[str, str], ...] = ()  # key=value folders above it
    members: tuple[str, ...] = ()
    fold: str | None = None  # fold3 or test_ood: a name that --test-split and --dev-split can choose
    declared: bool = False  # whether a dataset card lists it

    @property
    def is_placed(self) -> bool:
        return self.split is not None or self.fold is not None


def named_files(paths: list[Path]) -> list[Entry]:
    """Files with the split or fold that their names give."""
    stems = [stem_and_extension(path.name)[0] for path in paths]
    entries = []
    for path, stem, distinctive in zip(paths, stems, distinctive_parts(stems), strict=True):
        split, rest = split_in_name(stem)
        if split is None:  # as in test_run_train.csv beside test_run_test.csv
            split, rest = split_in_name(distinctive) if split_in_name(distinctive)[0] is not None else (None, stem)
        entry = Entry(path, split, SHARD.sub("", rest))
        if split is None and (fold := re.search(NUMBERED_FOLD, entry.stem)):
            entry = replace(entry, fold=fold[0], stem=entry.stem.replace(fold[0], "").strip("-_. "))
        entries.append(entry)
    return entries
