"""Making clean.json and the manifest speak of the user's positives, where split saw only a draft."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from seqleak.cleaning.folder import MANIFEST
from seqleak.cleaning.origin import Document
from seqleak.core.settings import SPLITS, TEST, TRAIN
from seqleak.inputs import Task
from seqleak.inputs.files import sha256
from seqleak.items.table import SPLIT_NAME, items
from seqleak.repair.comparison import compared, with_old_negatives
from seqleak.repair.drafts import IS_POSITIVE, Drafts
from seqleak.repair.drawing import Drawing
from seqleak.repair.options import Request
from seqleak.report.render.text import counted, percent, spreadsheet_column

UNMATCHED = "unmatched"
_MIN_FOUND = 0.5  # share of the positives


@dataclass(frozen=True)
class Amendment:
    drafts: Drafts
    request: Request
    drawing: Drawing
    members: pl.DataFrame  # in the order of the draft's items
    other_inputs: list[Path]

    def __call__(self, document: Document, folder: Path) -> Document:
        task = self.drafts.workspace.task
        manifest = pl.read_csv(folder / MANIFEST, separator="\t", infer_schema=False, glob=False)
        (folder / MANIFEST).write_text(self._manifest(manifest).write_csv(separator="\t"), encoding="utf-8")
        document["outputs"]["manifest"]["sha256"] = sha256(folder / MANIFEST)
        self._count_dropped(document["counts"])
        others = [path for path in self.other_inputs if path not in task.paths]
        inputs = [{"path": str(path), "sha256": sha256(path), "split": None, "label": None} for path in others]
        document |= {
            "inputs": task.describe_inputs() + inputs,
            "took": task.took,
            "notes": [*task.notes, *items(self.drafts.workspace).labels.notes, *self._notes()],
            "settings": document["settings"] | {"where": task.where},
            "warnings": self._warnings() + document["warnings"],
            "negatives": self._description() | self._comparison(document["audit_after"], manifest["new_split"]),
        }
        task.check_unchanged()
        return document

    @property
    def _dropped(self) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.drafts.positives)), self.drawing.kept)

    def _manifest(self, drafted: pl.DataFrame) -> pl.DataFrame:
        """A positive goes by its id in the input, and a negative by its interval. Dropped positives come last."""
        members = pl.concat([self.members, pl.DataFrame({"owner": self._dropped})], how="diagonal_relaxed")
        owners, is_positive = self.drafts.positives.rows[members["owner"]], members.select(IS_POSITIVE).to_series()
        windows = self.drafts.genome.intervals(
            *(members[name].fill_null(0).to_numpy() for name in ("address", "length"))
        )
        intervals = windows.select(pl.format("{}:{}-{}", "chrom", "start", "end")).to_series()
        ids = owners["item_id"].zip_with(is_positive, intervals)
        dropped = pl.DataFrame(
            {"new_split": "dropped", "reason": [UNMATCHED] * len(self._dropped)},
            {"new_split": pl.String, "reason": pl.String},
        )
        rows = pl.concat([drafted, dropped.head(len(self._dropped))], how="diagonal").with_columns(
            item_id=ids,
            orig_split=pl.when(is_positive & self.drafts.workspace.task.has_split).then(
                owners.select(SPLIT_NAME).to_series()
            ),
            reason=pl.when(~is_positive & (pl.col("reason") == "kept")).then(pl.lit("assigned")).otherwise("reason"),
            linked_item=pl.lit(ids).gather(pl.col("linked_item").cast(pl.Int64)),
            row=pl.when(is_positive).then(owners["row"]),
            drawn_for=pl.when(~is_positive).then(owners["item_id"]),
            matched=members["matched"].fill_null(pl.Series(~np.isin(members["owner"], self.drawing.unmatched))),
        )
        return rows.with_columns(
            spreadsheet_column(pl.col(name)).alias(name) for name in ("item_id", "linked_item", "drawn_for")
        )

    def _count_dropped(self, counts: dict[str, Any]) -> None:
        positives = self.drafts.positives
        for split, count in positives.rows[self._dropped]["split"].value_counts().iter_rows():
            name = SPLITS[split] if SPLITS[split] in counts["before"] else "unsplit"
            counts["before"][name] += count
            counts["labels_before"][name][positives.labels[1]] += count
            counts["after"]["dropped"] += count
            counts["reasons"][UNMATCHED] = len(self._dropped)

    def _description(self) -> dict[str, Any]:
        request, drawing, positives = self.request, self.drawing, self.drafts.positives
        site = drawing.site
        return {
            "positive": positives.chosen_class,
            "ratio": request.ratio,
            "match": request.match,
            "drop_unmatched": request.drop_unmatched,
            "matched_in": drawing.matched_in,
            "site": site and str(site),
            "positives": len(positives),
            "found_in_genome": drawing.found,
            "unmatched": len(drawing.unmatched),
            "drawn": len(drawing.negatives),
            "replaced": len(items(self.drafts.workspace)) - len(positives),
        }

    def _comparison(self, audited: dict[str, Any] | None, parts: pl.Series) -> dict[str, Any]:
        if not audited:
            return {"compared_with": None, "shortcuts": {}}
        random = self.drawing.random
        earlier = with_old_negatives(self.drafts) if random is None else self._with_random_negatives(random, parts)
        shortcuts = compared(self.drafts.workspace, earlier, audited["statuses"])
        return {"compared_with": "old" if random is None else "random", "shortcuts": shortcuts}

    def _with_random_negatives(self, random: pl.DataFrame, parts: pl.Series) -> Task:
        """The positives are split as in the result, where the first fold is the test set."""
        codes = {**{name: code for code, name in enumerate(SPLITS)}, "fold0": TEST, "dropped": None}
        placed = self.members.with_columns(split=parts.replace_strict(codes, default=TRAIN)).filter(IS_POSITIVE)
        members = self.drafts.members(self.drawing.kept, random).drop("split")
        members = members.join(placed.select("owner", "split").drop_nulls(), "owner", maintain_order="left")
        return self.drafts.task(members.sort("split", maintain_order=True))

    def _notes(self) -> list[str]:
        notes, genome, task = [], self.drafts.genome, self.drafts.workspace.task
        if "repeats" in self.request.match and "repeats" not in self.drawing.matched_in:
            cause = (
                "the positives are in one case and mostly not in the genome"
                if genome.is_masked
                else "the genome is not soft-masked"
            )
            notes.append(f"Repeat content is not matched, since {cause}.")
        if task.has_split and self.drafts.positives.rows["split"].n_unique() == 1:
            notes.append("All positives came in one split, so a new split is made.")
        return notes

    def _warnings(self) -> list[str]:
        drawing, total, warnings = self.drawing, len(self.drafts.positives), []
        if count := len(drawing.unmatched):
            fate = (
                "were dropped" if self.request.drop_unmatched else "got the nearest window; --drop-unmatched drops them"
            )
            warnings.append(
                f"The genome has no match for {count:,} of the {counted(total, 'positive')} "
                f"({percent(count / total)}). These {fate}."
            )
        if drawing.site and drawing.site.conserved > len(drawing.site.offsets):
            warnings.append(
                f"The positives agree in {drawing.site.conserved:,} positions, and the genome is too small to offer "
                f"them all. Only {drawing.site} is required, so the others still tell the classes apart."
            )
        if drawing.found < _MIN_FOUND * total:
            warnings.append(
                f"The genome holds {drawing.found:,} of the {counted(total, 'positive')}. If the rest are of "
                "another species, spliced or synthetic, a model can tell them from its windows by that alone."
            )
        return warnings
