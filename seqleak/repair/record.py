"""Making clean.json speak of the user's positives, where split saw only a draft."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from seqleak.cleaning.folder import MANIFEST
from seqleak.cleaning.origin import Document
from seqleak.core.kinds import LOCUS_GAP
from seqleak.core.settings import SPLITS, TEST, TRAIN
from seqleak.inputs import Task
from seqleak.inputs.files import sha256
from seqleak.items.table import items
from seqleak.repair.comparison import compared, with_old_negatives
from seqleak.repair.drafts import IS_POSITIVE, Drafts
from seqleak.repair.drawing import Drawing
from seqleak.repair.manifest import UNMATCHED, renamed
from seqleak.repair.options import Request
from seqleak.report.render.text import counted, percent

_MIN_FOUND = 0.5  # share of the positives


@dataclass(frozen=True)
class Amendment:
    drafts: Drafts
    request: Request
    drawing: Drawing
    members: pl.DataFrame  # in the order of the draft's items
    other_inputs: list[Path]
    narrowed_gap: int | None  # the locus gap, if it had to be less than the plan's

    def __call__(self, document: Document, folder: Path) -> Document:
        task = self.drafts.workspace.task
        manifest = pl.read_csv(folder / MANIFEST, separator="\t", infer_schema=False, glob=False)
        text = renamed(manifest, self.members, self.drafts, self.drawing).write_csv(separator="\t")
        (folder / MANIFEST).write_text(text, encoding="utf-8")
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

    def _count_dropped(self, counts: dict[str, Any]) -> None:
        positives = self.drafts.positives
        for split, count in positives.rows[self.drawing.dropped]["split"].value_counts().iter_rows():
            name = SPLITS[split] if SPLITS[split] in counts["before"] else "unsplit"
            counts["before"][name] += count
            counts["labels_before"][name][positives.labels[1]] += count
            counts["after"]["dropped"] += count
            counts["reasons"][UNMATCHED] = len(self.drawing.dropped)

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
            unknown = "the positives are in one case and mostly not in the genome"
            cause = unknown if genome.is_masked else "the genome is not soft-masked"
            notes.append(f"Repeat content is not matched, since {cause}.")
        if task.has_split and self.drafts.positives.rows["split"].n_unique() == 1:
            notes.append("All positives came in one split, so a new split is made.")
        if self.narrowed_gap is not None:
            notes.append(
                f"The items lie so densely that a locus ends at a gap of {self.narrowed_gap:,} bases, and not of "
                f"{LOCUS_GAP:,}. --group-by locus keeps the wider gap."
            )
        return notes

    def _warnings(self) -> list[str]:
        drawing, total, warnings = self.drawing, len(self.drafts.positives), []
        if count := len(drawing.unmatched):
            nearest = "got the nearest window; --drop-unmatched drops them"
            fate = "were dropped" if self.request.drop_unmatched else nearest
            warnings.append(
                f"The genome has no match for {count:,} of the {counted(total, 'positive')} "
                f"({percent(count / total)}). These {fate}."
            )
        if drawing.given_up:
            warnings.append(
                f"Left out {counted(drawing.given_up, 'earlier negative')} that would now overlap or copy a positive, "
                "lie outside the allowed regions, or exceed --ratio."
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
