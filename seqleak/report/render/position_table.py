"""The table of `row_zero` and `evaluate`, as text."""

from typing import Any

from seqleak.position.arguments import as_frame, require_columns, require_integer
from seqleak.position.scoring.results import with_interval
from seqleak.report.render.text import terminal_text


def format_table(table: Any, digits: int = 3) -> str:
    """The table in aligned columns, each value with its interval. Gains get one digit more, and shares one less."""
    require_integer("digits", digits, 1, 15)
    frame = as_frame(table, "table")
    require_columns(frame.columns, ["scorer"], "format_table")
    names = frame.columns[: frame.columns.index("scorer") + 1]
    area, gain, share = f"z.{digits}f", f"+z.{digits + 1}f", f"z.{max(digits - 1, 1)}f"
    layout = [
        *((name, name, "") for name in names),
        *(("items", "n_items", ","), ("genomes", "n_genomes", ",")),
        *(("AUROC", "auroc", area), ("AUPRC", "auprc", area), ("within", "within", area)),
        *(("gain", "gain", gain), ("p", "gain_p", ".2g")),
        *(("share", "share", share), ("upper", "share_upper", share), ("flags", "share_flags", "")),
    ]
    rows, columns = frame.to_dicts(), []
    for heading, name, style in layout:
        cells = [terminal_text(heading), *(_cell(row, name, style) for row in rows)]
        if any(cells[1:]):
            width = max(map(len, cells))
            columns.append([cell.rjust(width) if style == "," else cell.ljust(width) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def describe_method(settings: dict[str, Any]) -> str:
    """One line from a table's `attrs`. A setting that differs between its blocks is not there."""
    found = settings | {"spec": ", ".join(settings.get("position_columns") or ()) or settings.get("spec")}
    names = {"position": "spec", "strata": "scheme", "folds": "folds", "bootstrap": "method"}
    return "; ".join(f"{title}: {found.get(name) or 'differs by block'}" for title, name in names.items())


def _cell(row: dict[str, Any], name: str, style: str) -> str:
    value = row.get(name)
    if value is None or value != value:
        return ""
    return with_interval(value, row.get(f"{name}_lo"), row.get(f"{name}_hi"), style) if style else terminal_text(value)
