"""--keep: the negatives of an earlier result, as windows of the genome that belong to today's positives."""

from pathlib import Path

import numpy as np
import polars as pl

from seqleak.cleaning.earlier import part_files
from seqleak.cleaning.folder import MANIFEST
from seqleak.core.errors import InputError
from seqleak.dna.hashing import hash_text
from seqleak.inputs import load_task
from seqleak.repair.drafts import Drafts
from seqleak.repair.sampler import NEGATIVE_COLUMNS
from seqleak.report.render.text import spreadsheet_column

_INTERVAL = r"^'?(?<chrom>.+):(?<start>\d+)-(?<end>\d+)$"  # the id of a negative


def earlier_negatives(drafts: Drafts, folder: str) -> pl.DataFrame:
    """NEGATIVE_COLUMNS, for those whose positive is still there. A result of clean or split has none."""
    files = part_files(folder)
    manifest = _manifest(Path(folder).expanduser() / MANIFEST)
    if "drawn_for" not in manifest:
        return NEGATIVE_COLUMNS.to_frame()
    written = pl.concat(_with_keys(manifest.filter(new_split=part), path) for part, path in files.items())
    negatives = written.filter(pl.col("drawn_for").is_not_null())
    intervals = negatives["item_id"].str.extract_groups(_INTERVAL).struct.unnest().cast({"start": int, "end": int})
    negatives = negatives.with_columns(
        address=drafts.genome.addresses(intervals)[0],
        length=intervals["end"] - intervals["start"],
        matched=pl.col("matched") == "true",
    )
    negatives = _with_owners(negatives, _owners(drafts, written.filter(pl.col("drawn_for").is_null())))
    return _with_strands(drafts, negatives, folder).select(*NEGATIVE_COLUMNS).cast(NEGATIVE_COLUMNS)


def _manifest(path: Path) -> pl.DataFrame:
    try:
        return pl.read_csv(path, separator="\t", infer_schema=False, glob=False)
    except (OSError, pl.exceptions.PolarsError):
        raise InputError(f"--keep finds the earlier negatives in {path}, which cannot be read.") from None


def _with_keys(listed: pl.DataFrame, path: Path) -> pl.DataFrame:
    """With a hash of each item's sequence. The manifest lists a file's items in their order."""
    task = load_task(path, unsplit=True, label_col="none", split_col="none", coords="none")
    keys = np.concatenate([hash_text(batch["sequence_0"]) for batch in task.batches()])
    if len(keys) != len(listed):
        raise InputError(f"--keep needs its files as they were written, and {path} no longer fits {MANIFEST}.")
    return listed.with_columns(key=keys)


def _keys(drafts: Drafts, members: pl.DataFrame) -> np.ndarray:
    return np.concatenate([np.zeros(0, np.uint64), *(hash_text(rows["sequence"]) for rows in drafts.rows(members))])


def _owners(drafts: Drafts, written: pl.DataFrame) -> pl.DataFrame:
    """Each `owner` with its `length`, and the id that the earlier manifest has under `drawn_for`.

    Ids can change between runs, so they are trusted only for the positives that were dropped and left no sequence.
    """
    positives = drafts.positives
    members = drafts.members(np.arange(len(positives)), NEGATIVE_COLUMNS.to_frame())
    owners = members.select("owner", key=_keys(drafts, members), length=positives.lengths)
    owners = owners.with_columns(own_id=positives.rows.select(spreadsheet_column(pl.col("item_id"))).to_series())
    numbered = [rows.with_columns(copy=pl.int_range(pl.len()).over("key")) for rows in (owners, written)]
    owners = numbered[0].join(numbered[1].select("key", "copy", "item_id"), ["key", "copy"], "left")
    unclaimed = pl.when(~pl.col("own_id").is_in(written["item_id"].implode())).then("own_id")
    return owners.select("owner", "length", drawn_for=pl.coalesce("item_id", unclaimed)).sort("owner")


def _with_owners(negatives: pl.DataFrame, owners: pl.DataFrame) -> pl.DataFrame:
    """Positives that share an id and a length take turns."""
    same = ["drawn_for", "length"]
    negatives = negatives.join(owners.group_by(same).len("sharing"), same, maintain_order="left")
    turn = pl.int_range(pl.len()).over(same)
    negatives = negatives.with_columns(turn=turn % pl.col("sharing"))
    return negatives.join(owners.with_columns(turn=turn), [*same, "turn"], maintain_order="left")


def _with_strands(drafts: Drafts, negatives: pl.DataFrame, folder: str) -> pl.DataFrame:
    """A window is on the strand that spells its sequence, and the genome must be one in which a strand does."""
    in_store = pl.col("address").is_between(0, drafts.genome.store.size - pl.col("length"))
    windows = negatives.select("owner", "length", address=pl.when(in_store).then("address").otherwise(0))
    forward, reverse = (
        _keys(drafts, windows.with_columns(reverse=strand)) == negatives["key"].to_numpy() for strand in (False, True)
    )
    if len(foreign := negatives["item_id"].filter(~forward & ~reverse)):
        raise InputError(
            f"The negative {foreign[0]} of --keep {folder} is not in {drafts.genome.title}. "
            "Give the genome that it was drawn from."
        )
    return negatives.with_columns(reverse=~forward)
