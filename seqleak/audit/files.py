"""The files of one audit."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from seqleak.audit.run import Audit
from seqleak.checks import reads_corpora
from seqleak.core.errors import InputError
from seqleak.core.files import staged, to_json
from seqleak.core.settings import Settings
from seqleak.corpus.files import corpus_files
from seqleak.inputs import Task
from seqleak.inputs.genome import resolve_genomes
from seqleak.report.render.card import html_card
from seqleak.report.render.markdown import markdown_report
from seqleak.report.stored import read_report


@dataclass(frozen=True)
class AuditFiles:
    items: Path
    links: Path
    markdown: Path
    html: Path
    json: Path  # renamed last, so a report that exists has all its files
    corpus_bed: Path | None = None

    @classmethod
    def beside(cls, json: Path, markdown: Path | None = None, items: Path | None = None) -> "AuditFiles":
        stem = json.name.removesuffix(".json")
        names = (json.parent / f"{stem}.{suffix}" for suffix in ("items.parquet", "links.parquet", "md", "html"))
        usual_items, links, usual_markdown, html = names
        return cls(items or usual_items, links, markdown or usual_markdown, html, json)

    def under(self, settings: Settings) -> "AuditFiles":
        """With the files that only some settings make."""
        return replace(self, corpus_bed=self._usual_bed) if reads_corpora(settings) else self

    @property
    def _usual_bed(self) -> Path:
        return self.json.with_name(f"{self.json.name.removesuffix('.json')}.corpus.bed")

    @property
    def paths(self) -> list[Path]:
        return [self.json, self.html, self.markdown, self.links, self.items, *filter(None, [self.corpus_bed])]

    def write(self, audit: Audit) -> None:
        tables = {"items": (self.items, audit.items), "links": (self.links, audit.links)}
        if self.corpus_bed and audit.corpus_bed:
            tables["corpus_bed"] = self.corpus_bed, audit.corpus_bed
        report = audit.report
        report["outputs"] = {name: os.path.relpath(path, self.json.parent) for name, (path, _) in tables.items()}
        if any(entry["path"] and not os.path.isabs(entry["path"]) for entry in report["task"]["inputs"]):
            report["task"]["base"] = os.path.relpath(Path.cwd(), self.json.parent.resolve())
        targets = [*(path for path, _ in tables.values()), self.markdown, self.html, self.json]
        is_bed_outdated = "corpus_bed" not in tables and self._has_earlier_bed()
        with staged(*targets) as (*drafts, markdown, html, json):
            for path, (_, table) in zip(drafts, tables.values(), strict=True):
                with open(path, "wb") as file:
                    table.seek(0)
                    shutil.copyfileobj(table, file)
            for path, render in ((markdown, markdown_report), (html, html_card), (json, to_json)):
                path.write_text(render(report), encoding="utf-8", errors="backslashreplace")
            if is_bed_outdated:
                self._usual_bed.unlink()

    def _has_earlier_bed(self) -> bool:
        """Whether the report that is replaced wrote one. Any other file of that name is the user's."""
        with suppress(InputError):
            return self._usual_bed.is_file() and "corpus_bed" in (read_report(self.json).get("outputs") or {})
        return False


def files_read(task: Task, settings: Settings, references: Iterable[Task] = ()) -> list[Path]:
    """Every file that an audit reads, none of which an output may replace."""
    named = [Path(name) for name in (settings.thresholds, settings.genome_registry) if isinstance(name, str | Path)]
    genomes = resolve_genomes(settings.genome, settings.genome_registry)
    shards = [path for paths in corpus_files(settings).values() for path in paths]
    return [*task.paths, *(path for reference in references for path in reference.paths), *named, *genomes, *shards]
