"""Local alignments by BLASTN or MMseqs2.

Both programs keep a limited number of targets per query, the best by score. A homolog is defined by identity and
coverage, so better-scoring partial hits could crowd it out: the limit is therefore the number of targets.
"""

import shutil
from pathlib import Path

import polars as pl

from seqleak.core.settings import Settings
from seqleak.dna.scoring import E_VALUE, Scoring, scoring_for
from seqleak.engine.workspace import Workspace
from seqleak.search.aligners.fasta import Batches, write_fasta
from seqleak.search.aligners.programs import find_program, run_program

# What both programs are asked to print. Positions count from 1 and include the end. On the reverse strand BLASTN swaps
# the target's start and end, and MMseqs2 the query's.
_PRINTED = {
    "query": pl.Int64,
    "target": pl.Int64,
    "percent": pl.Float64,
    "query_length": pl.Int32,
    "query_start": pl.Int32,
    "query_end": pl.Int32,
    "target_start": pl.Int32,
    "target_end": pl.Int32,
    "score": pl.Float64,
}


def align(workspace: Workspace, queries: Batches, targets: Batches) -> pl.DataFrame:
    """One row per significant local alignment, on either strand, by the program that the settings name.

    Columns: query and target (our numbers), reverse, identity (0 to 1), score (bits), the start and end on each
    (0-based, half-open, on its own strand) and diagonal (target start minus query start, the query turned if reverse).
    """
    folder = workspace.engine.scratch.new_folder("alignments")
    asked, searched = write_fasta(folder / "queries.fa", queries), write_fasta(folder / "targets.fa", targets)
    hits = pl.LazyFrame(schema=_PRINTED)
    if len(asked) and len(searched):
        if workspace.settings.aligner == "blast":
            _run_blastn(folder, workspace.settings, len(searched), scoring_for(workspace.criteria.homolog_id / 100))
        else:
            longest = pl.concat([asked, searched]).select(pl.max("length")).item()
            _run_mmseqs(folder, workspace.settings, len(searched), longest)
        if (folder / "hits.tsv").stat().st_size:
            with open(folder / "hits.tsv", "rb") as file:
                hits = pl.read_csv(file, separator="\t", has_header=False, schema=_PRINTED).lazy()
    alignments = _oriented(hits).sort("query", "target", "score", "reverse", "diagonal", "query_start").collect()
    shutil.rmtree(folder)
    return alignments


def _run_blastn(folder: Path, settings: Settings, n_targets: int, scoring: Scoring) -> None:
    run_program(find_program("makeblastdb", settings.blast_bin), "-in targets.fa -dbtype nucl -out targets", folder)
    arguments = f"""
        -task blastn -query queries.fa -db targets -out hits.tsv -strand both -evalue {E_VALUE}
        -reward {scoring.match} -penalty -{scoring.mismatch} -gapopen {scoring.gap} -gapextend {scoring.gap_base}
        -max_target_seqs {max(n_targets, 5)} -num_threads {settings.threads}
        -outfmt "6 qseqid sseqid pident qlen qstart qend sstart send bitscore"
    """
    run_program(find_program("blastn", settings.blast_bin), arguments, folder, "hits.tsv")


def _run_mmseqs(folder: Path, settings: Settings, n_targets: int, longest: int) -> None:
    piece = max(longest + 1, 1000)
    # Unless it has to cut some target into pieces, MMseqs2 14 mirrors target positions at random when it runs on
    # several threads. A filler that nothing can match makes it cut.
    with open(folder / "targets.fa", "ab") as file:
        file.write(b">-1\n" + b"N" * (piece + 1) + b"\n")
    # By default MMseqs2 searches one strand, cuts sequences into pieces of 10 kb, and takes 15-mers: these miss short
    # homologs and need an index of 8 GB.
    arguments = f"""
        easy-search queries.fa targets.fa hits.tsv work --search-type 3 --dbtype 2 --strand 2 -e {E_VALUE} -k 11
        --max-seqs {n_targets} --max-seq-len {piece} --threads {settings.threads} -v 1
        --format-output query,target,pident,qlen,qstart,qend,tstart,tend,bits
    """
    run_program(find_program("mmseqs", settings.mmseqs_bin), arguments, folder, "hits.tsv")


def _oriented(hits: pl.LazyFrame) -> pl.LazyFrame:
    query, target = (pl.col("query_start"), pl.col("query_end")), (pl.col("target_start"), pl.col("target_end"))
    reverse = (query[0] > query[1]) != (target[0] > target[1])
    first, last = pl.min_horizontal(query), pl.max_horizontal(query)
    query_start = pl.when(reverse).then(pl.col("query_length") + 1 - last).otherwise(first)
    return hits.select(
        "query",
        "target",
        reverse=reverse,
        identity=pl.col("percent") / 100,
        score="score",
        diagonal=pl.min_horizontal(target) - query_start,
        query_start=first - 1,
        query_end=last,
        target_start=pl.min_horizontal(target) - 1,
        target_end=pl.max_horizontal(target),
    )
