"""The words by which benchmarks name their columns, splits and files."""

import re
from collections.abc import Iterable, Sequence

from seqleak.core.settings import DEV, TEST, TRAIN

COLUMN_NAMES = {  # in order of preference
    "sequence": ("sequence", "sequences", "seq", "dna", "dna_sequence", "text"),
    "label": ("label", "labels", "target", "class", "y"),
    "split": ("split", "set", "subset", "partition"),
    "id": ("id", "name", "seq_id", "item_id"),
    "chrom": ("chrom", "chr", "chromosome", "region", "seqname", "contig"),
    "start": ("start", "chromstart"),
    "end": ("end", "chromend"),
    "strand": ("strand",),
    "task": ("task",),
}
KNOWN_COLUMNS = frozenset(name for names in COLUMN_NAMES.values() for name in names)

EVAL = 3  # test, or dev when there is also a test split
SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("dev", "val", "valid", "validation"), DEV),
    **dict.fromkeys(("test", "testing"), TEST),
    **dict.fromkeys(("eval", "evaluation"), EVAL),
}
FILLER_WORDS = ("set", "data", "dataset", "split", "seqs", "sequences")  # as in train_set and testdata
_SPLIT_WORD = re.compile(
    rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:({'|'.join(SPLIT_WORDS)})(?:[-_ ]?(?:{'|'.join(FILLER_WORDS)}))?)"
    r"(?:(?![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
)
FOLD_NAME = re.compile(r"(?i)(fold|cv|rep|seed)[-_ ]?[0-9]+")

COMPRESSIONS = ("gz", "bgz", "bz2", "xz", "zst")
EXTENSIONS = {  # None: told by the first lines
    **dict.fromkeys(("parquet", "pq"), "parquet"),
    **dict.fromkeys(("arrow", "arrows", "feather", "ipc"), "arrow"),
    **dict.fromkeys(("jsonl", "ndjson", "json"), "jsonl"),
    **dict.fromkeys(("bed", "narrowpeak"), "bed"),
    "xlsx": "xlsx",
    **dict.fromkeys(("csv", "tsv", "tab", "txt", "data", "seq", "fa", "fasta", "fna", "fas", "ffn"), None),
}


def plain_name(column: str) -> str:
    return re.sub(r"[ -]", "_", column.strip("# ").casefold())


def columns_named(role: str, columns: Iterable[str]) -> list[str]:
    """The columns that have one of a role's names, best first."""
    names = COLUMN_NAMES[role]
    found = [column for column in columns if plain_name(column) in names]
    return sorted(found, key=lambda column: (names.index(plain_name(column)), column not in names))


def stem_and_extension(file_name: str) -> tuple[str, str]:
    """("train", "csv") for train.CSV.gz."""
    stem, dot, extension = file_name.rpartition(".")
    if dot and extension.lower() in COMPRESSIONS:
        return stem_and_extension(stem)
    return (stem, extension.lower()) if stem else (file_name, "")


def split_in_name(name: str) -> tuple[int | None, str]:
    """The split that a name speaks of, if it is one alone, and the rest of the name."""
    splits = {SPLIT_WORDS[word.lower()] for word in _SPLIT_WORD.findall(name)}
    if len(splits) != 1:
        return None, name
    return splits.pop(), "_".join(part for piece in _SPLIT_WORD.split(name)[::2] if (part := piece.strip("-_. ")))


def distinctive_parts(names: Sequence[str]) -> list[str]:
    """Each name without the first and last words that all of them share."""
    words = [re.findall(r"[^-_. ]+[-_. ]*", name) for name in names]
    for end in (0, -1):
        while all(len(some) > 1 for some in words) and len({some[end].strip("-_. ").lower() for some in words}) == 1:
            for some in words:
                some.pop(end)
    return ["".join(some).strip("-_. ") for some in words]


def natural_order(name: str) -> tuple[list[str], str]:
    """A sort key that puts 2.txt before 10.txt."""
    return [part.zfill(24) if part.isdigit() else part for part in re.split(r"([0-9]+)", name)], name


def listed(names: Iterable[object], most: int = 12) -> str:
    """Names for a message."""
    texts = [str(name) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")
