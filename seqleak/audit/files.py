"""The files of one audit."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from pathlib import Path

from seqleak.audit.run import Audit
from seqleak.core.files import staged, to_json
from seqleak.core.settings import Settings
from seqleak.inputs import Task
from seqleak.inputs.genome import resolve_genomes
from seqleak.report.render.card import html_card
from seqleak.report.render.markdown import markdown_report


@dataclass(frozen=True)
class AuditFiles:
    items: Path
    links: Path
    markdown: Path
    html: Path
    json: Path  # renamed last, so a report that exists has all its files

    @classmethod
    def beside(cls, json: Path, markdown: Path | None = None, items: Path | None = None) -> "AuditFiles":
        stem = json.name.removesuffix(".json")
        names = (json.parent / f"{stem}.{suffix}" for suffix in ("items.parquet", "links.parquet", "md", "html"))
        usual_items, links, usual_markdown, html = names
        return cls(items or usual_items, links, markdown or usual_markdown, html, json)

    @property
    def paths(self) -> list[Path]:
        return list(astuple(self))[::-1]

    def write(self, audit: Audit) -> None:
        tables = {"items": self.items, "links": self.links}
        report = audit.report
        report["outputs"] = {name: os.path.relpath(path, self.json.parent) for name, path in tables.items()}
        if any(entry["path"] and not os.path.isabs(entry["path"]) for entry in report["task"]["inputs"]):
            report["task"]["base"] = os.path.relpath(Path.cwd(), self.json.parent.resolve())
        with staged(*astuple(self)) as (items, links, markdown, html, json):
            for path, table in ((items, audit.items), (links, audit.links)):
                with open(path, "wb") as file:
                    table.seek(0)
                    shutil.copyfileobj(table, file)
            for path, render in ((markdown, markdown_report), (html, html_card), (json, to_json)):
                path.write_text(render(report), encoding="utf-8", errors="backslashreplace")


def files_read(task: Task, settings: Settings, references: Iterable[Task] = ()) -> list[Path]:
    """Every file that an audit reads, none of which an output may replace."""
    named = [Path(name) for name in (settings.thresholds, settings.genome_registry) if isinstance(name, str | Path)]
    genomes = resolve_genomes(settings.genome, settings.genome_registry)
    return [*task.paths, *(path for reference in references for path in reference.paths), *named, *genomes]
