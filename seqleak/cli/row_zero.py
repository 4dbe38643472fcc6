"""seqleak row-zero"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seqleak.core.errors import InputError
from seqleak.core.files import check_outputs, staged, to_json, write_parquet
from seqleak.core.settings import Settings, comma_list

if TYPE_CHECKING:
    from seqleak.position.table import Table

SCHEMA = "seqleak.row-zero/1"
SUFFIXES = (".json", ".csv", ".tsv", ".parquet")


def _names(flag: str, help: str) -> Any:
    return click.option(flag, multiple=True, metavar="A,B", callback=lambda *given: comma_list(given[-1]), help=help)


@click.command("row-zero")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), help=f"Also write every column, as {', '.join(SUFFIXES)}.")
@click.option("--where", metavar="SQL", help="Use only the rows that meet this condition.")
@_names("--by", "Give each value of these columns a block of rows.")
@_names("--position-cols", "The columns that describe position.  [default: the pair or gene features]")
@click.option("--gff", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Annotation of the genes.")
@_names("--pair-cols", "With --gff: the two columns of gene names or locus tags.")
@_names("--score-cols", "The columns that hold models' scores.")
@_names("--models", "The files of a task folder's scores/ to use.  [default: all]")
@click.option("--label-col", metavar="COL", help="The label: 0/1, -1/1 or true/false.  [default: label]")
@click.option("--group-col", metavar="COL", help="The genome or chromosome.  [default: genome_id]")
@click.option("--split-col", metavar="COL", help="The column of train, dev and test, or none.  [default: split]")
@click.option("--aggregate", type=click.Choice(["mean", "pooled"]), default="mean", show_default=True,
              help="Weigh genomes equally, or by their pairs of a positive and a negative.")  # fmt: skip
@click.option("--n-boot", type=click.IntRange(0, 100_000), default=2000, show_default=True, help="Bootstrap draws.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True, help="For folds and draws.")
@click.option("--threads", type=click.IntRange(1, 4096), help="[default: all usable cores]")
@click.option("--memory-limit", metavar="SIZE", help="For the whole process, such as 2GB.  [default: 60% of memory]")
@click.option("--workdir", metavar="DIR", help="The folder for scratch files.  [default: the temporary folder]")
def command(path: Path, out: Path | None, gff: Path | None, **flags: Any) -> None:
    """Score position alone, and each model with position held fixed.

    PATH is a task folder with items.parquet and scores/<model>.npy, or a table.

    \b
    seqleak row-zero task/
    seqleak row-zero pairs.csv --gff genes.gff.gz --pair-cols gene_a,gene_b --score-cols pred
    seqleak row-zero links.tsv --position-cols distance_to_tss --group-col chrom
    """
    from seqleak.position.options import Options
    from seqleak.position.scratch import scratch_on_disk
    from seqleak.position.sources import Request, read_file, read_folder, score_paths
    from seqleak.report.render.position_table import describe_method, format_table
    from seqleak.report.render.text import terminal_text

    if out and out.suffix.lower() not in SUFFIXES:
        raise InputError(f"--out must end in one of {', '.join(SUFFIXES)}.")
    if bool(gff) != bool(flags["pair_cols"]):
        raise InputError(
            "--gff and --pair-cols go together: one holds the genes, the other the columns that name them."
        )
    if flags["models"] and not path.is_dir():
        raise InputError("--models is for a task folder. Name the score columns of a table with --score-cols.")
    check_outputs([out] if out else [], [path, path / "items.parquet", *score_paths(path).values(), gff or path])

    shared = {name: flags[name] for name in ("aggregate", "n_boot", "seed", "threads")}
    options = Options(position_columns=flags["position_cols"] or None, **shared)
    request = Request(
        where=flags["where"],
        by=flags["by"],
        label=flags["label_col"],
        group=flags["group_col"],
        split=flags["split_col"],
        scores=flags["score_cols"],
        pair=flags["pair_cols"],
        gff=gff,
    )
    limit = Settings.of(memory_limit=flags["memory_limit"]).memory_limit
    with scratch_on_disk(flags["threads"], limit, flags["workdir"]) as scratch:
        if path.is_dir():
            benchmark = read_folder(path, flags["models"] or None, options, request, scratch)
        else:
            benchmark = read_file(path, options, request, scratch)
        heading = f"{benchmark.name}: {len(benchmark.items):,} items; {benchmark.column_roles}"
        click.echo(terminal_text(heading), err=True)
        table = benchmark.table()
    for note in [describe_method(table.attrs), *table.attrs["notes"]]:
        click.echo(terminal_text(note), err=True)
    click.echo(format_table(table))
    if out:
        _write(table, out)
        click.echo(terminal_text(f"Wrote {out}"), err=True)


def _write(table: "Table", out: Path) -> None:
    import polars as pl

    from seqleak.report.render.text import spreadsheet_cell, spreadsheet_column

    suffix = out.suffix.lower()
    with staged(out) as (draft,):
        if suffix == ".json":
            rows = table.to_dicts()
            draft.write_text(to_json({"schema": SCHEMA, "settings": table.attrs, "rows": rows}), encoding="utf-8")
        elif suffix == ".parquet":
            write_parquet(table, draft)
        else:
            texts = [name for name, kind in table.schema.items() if kind == pl.String]
            safe = table.with_columns(spreadsheet_column(pl.col(name)) for name in texts).rename(spreadsheet_cell)
            safe.write_csv(draft, separator="," if suffix == ".csv" else "\t")
