"""Alignments to a genome by minimap2."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from seqleak.engine.workspace import Workspace
from seqleak.search.aligners.fasta import Batches, write_fasta
from seqleak.search.aligners.programs import find_program, run_program

# The short-read preset, with denser seeds of which one is enough, so that items of 30 nt are placed too.
_OPTIONS = "-x sr --frag=no -w 9 -n 1 -m 20 -c --secondary=yes -K 10M"


def place(workspace: Workspace, queries: Batches, pieces: Iterable[bytes]) -> Iterator[pl.DataFrame]:
    """Per piece of a genome, one row per alignment: query (our number), covered (its bases) and identity (0 to 1).

    Each piece is indexed by itself, since an index takes many times the memory of its bases.
    """
    program = find_program("minimap2", workspace.settings.minimap2_bin)
    folder = workspace.engine.scratch.new_folder("placements")
    write_fasta(folder / "queries.fa", queries)
    for piece in pieces:
        with open(folder / "piece.fa", "wb") as file:
            file.writelines([b">piece\n", piece, b"\n"])
        arguments = f"{_OPTIONS} -t {workspace.settings.threads} -o hits.paf piece.fa queries.fa"
        run_program(program, arguments, folder, "hits.paf")
        if (folder / "hits.paf").stat().st_size:
            yield _read_paf(folder / "hits.paf")
    shutil.rmtree(folder)


def _read_paf(path: Path) -> pl.DataFrame:
    """Lines have twelve fields and then any number of tags, so they are no table."""
    fields = pl.col("line").str.split("\t")
    query, start, end, matches, columns = (fields.list.get(place).cast(pl.Int64) for place in (0, 2, 3, 9, 10))
    with open(path, "rb") as file:
        return pl.read_lines(file).select(query=query, covered=end - start, identity=matches / columns)
