"""The words by which benchmarks name their columns, splits and files."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from seqleak.core.settings import DEV, TEST, TRAIN

# The names of each role, by rank. Two columns of one rank cannot be told apart by their names.
_RANKED_NAMES = {
    "sequence": ("sequence", "sequences seq dna dna_sequence", "text"),
    "label": ("label", "labels", "target class y"),
    "split": ("split", "set subset partition"),
    "id": ("id", "name", "seq_id", "item_id"),
    "chrom": ("chrom", "chr chromosome seqnames seqname", "contig", "region"),
    "start": ("start", "chromstart"),
    "end": ("end", "chromend", "stop"),
    "strand": ("strand",),
    "task": ("task",),
    "fold": ("fold", "folds cv_fold kfold fold_id"),
    "assembly": ("assembly", "genome_assembly genome_build", "genome", "species organism"),
    "pos": ("pos", "position"),
    "ref": ("ref", "ref_allele reference reference_allele"),
    "alt": ("alt", "alt_allele alternate alternative alternate_allele alternative_allele"),
}
_RANKS = {
    role: {name: rank for rank, names in enumerate(ranks) for name in names.split()}
    for role, ranks in _RANKED_NAMES.items()
}
# The names that mark a row as a header. The others are values too often.
KNOWN_COLUMNS = frozenset(
    name for role, names in _RANKS.items() if role not in ("fold", "assembly", "pos", "ref", "alt") for name in names
)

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
NUMBERED_FOLD = r"(?i)(?:fold|cv)[-_ ]?[0-9]+"
CLASS_NAME = re.compile(r"(?i)(pos|neg)((i|a)tives?)?")

COMPRESSIONS = ("gz", "bgz", "bz2", "xz", "zst")
EXTENSIONS = {  # None: told by the first lines
    **dict.fromkeys(("parquet", "pq"), "parquet"),
    **dict.fromkeys(("arrow", "arrows", "feather", "ipc"), "arrow"),
    **dict.fromkeys(("jsonl", "ndjson", "json"), "jsonl"),
    **dict.fromkeys(("bed", "narrowpeak", "broadpeak"), "bed"),
    **dict.fromkeys(("fastq", "fq"), "fastq"),
    **dict.fromkeys(("npy", "npz"), "npy"),
    **dict.fromkeys(("h5", "hdf5"), "hdf5"),
    "vcf": "vcf",
    "xlsx": "xlsx",
    **dict.fromkeys(("csv", "tsv", "tab", "txt", "data", "seq", "fa", "fasta", "fna", "fas", "ffn"), None),
}


@lru_cache(1 << 16)
def plain_name(column: str) -> str:
    return re.sub(r"[ -]", "_", column.strip("# ").casefold())


def columns_named(role: str, columns: Iterable[str]) -> list[str]:
    """The columns that have one of a role's names, best first."""
    ranks = _RANKS[role]
    found = [column for column in columns if plain_name(column) in ranks]
    return sorted(found, key=lambda column: (name_rank(role, column), list(ranks).index(plain_name(column))))


def name_rank(role: str, column: str) -> tuple[int, bool]:
    """Smaller is better. The name as we spell it outranks the same in capitals."""
    return _RANKS[role][plain_name(column)], column != plain_name(column) and plain_name(column) == role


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


def split_word(name: str) -> str:
    """The first word in a name that stands for a split."""
    return str(_SPLIT_WORD.findall(name)[0]).lower()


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
