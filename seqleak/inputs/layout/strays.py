"""Files that are named like a split but are no part of it: copies, predictions, other test sets and old shards."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from seqleak.core.errors import InputError
from seqleak.core.settings import TRAIN
from seqleak.inputs.folds import SPLIT_NAMES
from seqleak.inputs.layout.declared import current_entries
from seqleak.inputs.layout.entry import Entry
from seqleak.inputs.names import CLASS_NAME, listed

_NAME_THEM = "Name the files to read with --train, --dev and --test"
_PRODUCT = r"preds?|predict(ions?|ed)|results?|submissions?|logits|probs|probabilities|embeddings?"
_COPY = r"copy|kopie|copie|backup|bak|old|orig"
_SHARD_NUMBERS = re.compile(r"([0-9]+)-of-([0-9]+)")


def without_strays(root: Path, entries: list[Entry], notes: list[str]) -> list[Entry]:
    entries = current_entries(root, entries, notes)
    stems: dict[object, set[str]] = defaultdict(set)
    for entry in entries:
        stems[entry.split, entry.fold].add(entry.stem)
    kept, strays = [], []
    for entry in entries:
        own = stems[entry.split, entry.fold]
        addition = None if entry.declared or entry.members else _addition(entry.stem, own)
        is_product = len(own) > 1 and not entry.members and re.fullmatch(f"(?i){_PRODUCT}", entry.stem)
        if is_product or re.search(rf"(?i)(?<![a-z])({_PRODUCT}|{_COPY})(?![a-z])|\([0-9]+\)", addition or ""):
            strays.append(entry.path)
        elif addition is None or entry.split is None or _is_a_class(entry, addition, stems):
            kept.append(entry)
        elif entry.split == TRAIN or CLASS_NAME.fullmatch(addition.split("_")[-1]):
            raise InputError(
                f"{entry.path} may be more of its split, or another version of it. {_NAME_THEM}; write FILE@LABEL for "
                "a file that is one class."
            )
        else:
            kept.append(replace(entry, split=None, stem="", fold=f"{SPLIT_NAMES[entry.split]}_{addition}"))
    if strays:
        notes.append(f"Left out, since the name is that of a copy or a result: {listed(strays)}.")
    return _one_set_of_shards(kept, notes)


def _addition(stem: str, stems: set[str]) -> str | None:
    """What a name adds to that of another file of its split: ood for test_ood beside test."""
    bases = ["", *(stem[: match.start()] for match in re.finditer(r"[-_. (]", stem))]
    return next((stem[len(base) :].strip("-_. ") for base in bases if stem and base in stems and base != stem), None)


def _is_a_class(entry: Entry, addition: str, stems: dict[object, set[str]]) -> bool:
    """As enhancer_strong beside enhancer: both are named, and by a folder or in every split."""
    everywhere = all(entry.stem in some for some in stems.values())
    return addition != entry.stem and (everywhere or entry.stem in entry.path.parts)


def _one_set_of_shards(entries: list[Entry], notes: list[str]) -> list[Entry]:
    """Names such as train-00001-of-00004 tell which shards belong together, and which are missing."""
    sets: dict[object, dict[int, list[tuple[int, Entry]]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        if numbers := _SHARD_NUMBERS.search(entry.path.name):
            sets[entry.path.parent, entry.path.name[: numbers.start()]][int(numbers[2])].append(
                (int(numbers[1]), entry)
            )
    stale: set[Entry] = set()
    for by_total in sets.values():
        whole = [total for total, shards in by_total.items() if len(dict(shards)) >= total]
        total, *rivals = whole or by_total
        shards, paths = by_total[total], [entry.path for some in by_total.values() for _, entry in some]
        if rivals or len(dict(shards)) < len(shards):
            raise InputError(f"{listed(paths, 6)} are shards of more than one version. {_NAME_THEM}.")
        if len(shards) < total:
            notes.append(f"Shards are missing: there are {len(shards):,} of the {total:,} beside {paths[0]}.")
        stale.update(entry for other, some in by_total.items() if other != total for _, entry in some)
    if stale:
        notes.append(f"Left out, as the rest of an incomplete set of shards: {listed(sorted(e.path for e in stale))}.")
    return [entry for entry in entries if entry not in stale]
