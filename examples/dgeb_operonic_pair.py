"""Row zero for one of DGEB's operonic pair tasks.

    python examples/dgeb_operonic_pair.py task.parquet proteins.faa --scores model_a.npy

The task has the proteins of one genome in order, as Sequence, and Label in row i says whether i and i + 1 share an
operon. It has no coordinates, so each protein is looked up in NCBI's fasta_cds_aa file of the genome's records.
A score file holds one value per pair.
"""

import argparse
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

import seqleak
from seqleak.features import pair_features
from seqleak.inputs import read_table


def read_proteins(path: Path) -> pl.DataFrame:
    genes = []
    for header, protein in read_table(path).select("header", "sequence").iter_rows():
        if not (found := re.search(r"\[location=([^\]]+)\]", header)):
            continue
        parts = [(int(start), int(end)) for start, end in re.findall(r"(\d+)\.\.>?(\d+)", found[1])]
        if parts and parts == sorted(parts):  # a gene across the origin has no one place
            contig, strand = header.partition("_prot_")[0], -1 if "complement" in found[1] else 1
            genes.append((contig, parts[0][0], parts[-1][1], strand, protein))
    table = pl.DataFrame(genes, schema=["contig", "start", "end", "strand", "protein"], orient="row")
    return table.sort("contig", "start").with_columns(index=pl.int_range(pl.len()).over("contig"))


def locate(sequences: list[str], genes: pl.DataFrame) -> np.ndarray:
    """Each protein's row among the genes, or -1. Of several copies, it is the one closest to the previous protein."""
    copies = defaultdict(list)
    for row, protein in enumerate(genes["protein"]):
        copies[protein[1:].rstrip("*")].append(row)  # sources translate alternative start codons differently
    rows, previous = np.full(len(sequences), -1), -1
    for number, sequence in enumerate(sequences):
        if candidates := [row for row in copies[sequence[1:].rstrip("*")] if row != previous]:
            rows[number] = previous = candidates[np.abs(np.array(candidates) - previous - 1).argmin()]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", type=Path, help="Parquet file with Sequence and Label")
    parser.add_argument("proteins", type=Path, help="NCBI fasta_cds_aa file")
    parser.add_argument("--scores", type=Path, nargs="+", default=[], help="one .npy file per model")
    given = parser.parse_args()
    task, genes = pl.read_parquet(given.task), read_proteins(given.proteins)
    rows, contigs = locate(task["Sequence"].to_list(), genes), genes["contig"].to_numpy()
    placed = (rows[:-1] >= 0) & (rows[1:] >= 0) & (contigs[rows[:-1]] == contigs[rows[1:]])
    print(f"Placed {placed.sum():,} of {len(placed):,} pairs.")
    first, second = genes[rows[:-1][placed]], genes[rows[1:][placed]]
    features = pair_features(genes, first["index"], second["index"], contig=first["contig"])
    scores = {path.stem: np.load(path)[: len(placed)][placed] for path in given.scores}
    labels = task["Label"][:-1].filter(placed)
    table = seqleak.evaluate(labels, None, features, scores, spec="adjacent", scheme="adjacent")
    print(seqleak.format_table(table), *table.attrs["notes"], sep="\n")


if __name__ == "__main__":
    main()
