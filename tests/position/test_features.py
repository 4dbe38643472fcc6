import gzip
import math
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from helpers import DATA, needs_data
from pytest import approx

from seqleak import InputError, make_strata
from seqleak.features import adjacent_pairs, gene_features, origin_from_gc_skew, pair_features, read_gff, rule_score
from seqleak.position.genes.placement import place_pairs
from seqleak.position.pieces import Column, frame_of
from seqleak.position.scratch import Scratch
from seqleak.strata import prognostic_strata
from seqleak.synthetic import simulate_genomes

GENES = pl.DataFrame(
    {"start": [1, 150, 290, 900, 1100, 1900], "end": [100, 300, 500, 1000, 1300, 2000], "strand": list("+++--+")}
)
GFF = """##gff-version 3
c2\tx\tgene\t500\t900\t.\t-\t.\tID=gene-b2;Name=tw%3Bo;locus_tag=b2;old_locus_tag=o1%2Co2
c2\tx\tgene\t10\t300\t.\t+\t.\tID=gene-b1;Name=twin;locus_tag=b1
c2\tx\tCDS\t10\t300\t.\t+\t0\tID=cds1;Parent=gene-b1
c2\tx\tpseudogene\t350\t400\t.\t+\t.\tID=p;locus_tag=bp
c1\tx\tgene\t1\t50\t.\t+\t.\tID=split;Name=twin
c1\tx\tgene\t80\t120\t.\t+\t.\tID=split;Name=twin
##FASTA
>c1
ACGT
"""


def written(folder, text, name="genes.gff"):
    (folder / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return folder / name


def test_pair_features_equal_brute_force_on_interleaved_genomes(rng):
    genes = simulate_genomes(3, 70)
    wanted = [(f"g00{rng.randrange(3)}", rng.randrange(70), rng.randrange(70)) for _ in range(200)]
    expected = []
    for genome, i, j in wanted:
        run = genes.filter(genome_id=genome).to_dicts()[min(i, j) : max(i, j) + 1]
        largest = max([0, *(b["start"] - a["end"] for a, b in pairwise(run))])
        switches = sum(a["strand"] != b["strand"] for a, b in pairwise(run))
        same = run[0]["strand"] == run[-1]["strand"]
        expected.append((len(run) - 1, same, run[-1]["start"] - run[0]["end"], largest, switches))
    genome, i, j = zip(*wanted, strict=True)
    assert pair_features(genes.sort("start").to_arrow(), i, j, genome, 0).rows() == expected


def test_neighbours_never_cross_contigs():
    pairs = adjacent_pairs(GENES.with_columns(contig=pl.Series(list("bbbaac"))))
    assert pairs.select("contig", "i", "j", "gap").rows() == [("b", 0, 1, 50), ("b", 1, 2, -10), ("a", 0, 1, 100)]


def test_distance_rule():
    found = rule_score([1, 1, 1, 1, 0], [0, 500, 501, -9000, 0])
    assert found == approx([1, math.exp(-1), 0, math.e, 0])


def test_gene_features():
    found = gene_features(GENES, origin=1).to_dict(as_series=False)
    assert found["gap_up"] == [None, 50, -10, 100, 600, 600]
    assert found["gap_down"] == [50, -10, 400, 400, 100, None]
    assert found["same_strand_up"] == [None, 1, 1, 1, 0, 0]
    assert (found["directon_size"], found["directon_pos"]) == ([3, 3, 3, 2, 2, 1], [1, 2, 3, 3, 1, 0])
    assert found["operon_rule"] == approx(np.exp([-0.1, 0.02, 0.02, -0.2, -0.2, -np.inf]))
    assert found["dist_origin"] == approx([0.0495, 0.224, 0.394, 0.949, 0.801, 0.051])
    assert (found["replication_strand"], found["density"]) == ([1, 1, 1, 0, 1, 0], [0.6] * 6)
    assert gene_features(GENES, origin=(1, 300))["replication_strand"].to_list() == [1, 1, 0, 1, 1, 0]


def test_gene_features_keep_the_row_order_and_each_genome_apart():
    genes = simulate_genomes(2, 40).sort("start")
    together = gene_features(genes, origin={"g000": 5000})
    for name, origin in (("g000", 5000), ("g001", None)):
        assert together.filter(genes["genome_id"] == name).equals(gene_features(genes.filter(genome_id=name), origin))


def test_origin_from_gc_skew():
    assert origin_from_gc_skew("c" * 30 + "G" * 50 + "CAN" * 20) == (29, 79)


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda: pair_features(GENES, [0], [6]), "j is outside"),
        (lambda: pair_features(GENES, [0.5], [1]), "whole numbers"),
        (lambda: pair_features(GENES, [0, 1], [1]), "i has 2 values"),
        (lambda: pair_features(simulate_genomes(2, 5), [0], [1]), "genome_id and contig"),
        (lambda: pair_features(simulate_genomes(2, 5), [0], [1], "other"), "no genes in the table"),
        (lambda: adjacent_pairs(GENES.reverse()), "genome order"),
        (lambda: adjacent_pairs(GENES.drop("end")), "needs the column 'end'"),
        (lambda: adjacent_pairs(GENES.with_columns(strand=pl.lit("."))), "strand"),
        (lambda: gene_features(simulate_genomes(2, 5), origin=1), "dict by genome_id"),
        (lambda: origin_from_gc_skew("ATAT"), "no G or C"),
        (lambda: make_strata(GENES, "prognostic"), "need predictions"),
        (lambda: make_strata({"strand": [1]}), "Name the position columns"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_bins_close_on_the_documented_side():
    assert make_strata({"same_strand": [1, 1, 1, 0], "gap": [19, 20, 39, 20]}).tolist() == [1, 2, 2, 0]
    far = {"genes_apart": [4, 5, 6, 6, 6], "max_intervening_gap": [0, 49, 49, 50, 50], "same_strand": [0] * 5}
    assert make_strata(far | {"strand_switches": [3, 9, 3, 3, 5]}).tolist() == [0, 0, 1, 2, 2]
    table = {"x": [1, 2, 3, 4, None], "kind": ["a", "a", "a", "b", None]}
    assert make_strata(table, {"x": [2]}).tolist() == [1, 2, 2, 2, 0]
    assert make_strata(table, {"x": 2, "kind": "cat"}).tolist() == [1, 1, 2, 3, 0]


def test_gene_and_prognostic_strata():
    features = gene_features(simulate_genomes(1, 9000), origin=0)
    assert len(set(make_strata(features))) == 4 * 2 * 4 * 5
    assert prognostic_strata(np.arange(80), np.arange(80) // 40).tolist() == (np.arange(80) % 40 // 2).tolist()


def test_gff_as_people_save_it(tmp_path):
    genes = read_gff(written(tmp_path, GFF))
    assert genes.select("contig", "start", "end", "strand", "locus_tag", "name").rows() == [
        ("c2", 10, 300, "+", "b1", "twin"),
        ("c2", 500, 900, "-", "b2", "tw;o"),
        ("c1", 1, 120, "+", None, "twin"),
    ]
    assert read_gff(written(tmp_path, "\ufeff" + GFF.replace("\n", "\r\n\r\n"), "g.gff.gz")).equals(genes)
    assert read_gff(written(tmp_path, GFF.replace("\tgene\t", "\tregion\t")))["id"].to_list() == ["cds1"]
    gtf = 'c\tx\tgene\t1\t9\t.\t+\t.\tgene_id "E1"; gene_name "abc";\n'
    assert read_gff(written(tmp_path, gtf)).select("id", "name").rows() == [("E1", "abc")]
    with pytest.raises(InputError, match="line 3"):
        read_gff(written(tmp_path, GFF.replace("\t10\t", "\t1e1\t")))


def test_a_damaged_gff_is_read_soundly_or_refused(tmp_path, rng):
    outcomes = set()
    for _ in range(200):
        text = bytearray(GFF.encode())
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            pieces = [b"", b"\t", b"\n", b";", b"%", b"=", b"9" * 30, "²".encode(), rng.randbytes(1), b"\0"]
            text[at : at + rng.randrange(5)] = rng.choice(pieces)
        (tmp_path / "g.gff").write_bytes(text)
        try:
            genes = read_gff(tmp_path / "g.gff")
        except InputError:
            outcomes.add("refused")
            continue
        outcomes.add("read")
        assert (genes["start"] <= genes["end"]).all() and set(genes["strand"]) <= {"+", "-"}
        assert len(adjacent_pairs(genes)) == len(genes) - genes["contig"].n_unique()
    assert outcomes == {"read", "refused"}


def placed(one, other, gff):
    return place_pairs(Column.whole(one, Scratch()), Column.whole(other, Scratch()), gff)


def test_pairs_are_placed_by_any_name_and_the_rest_are_reported(tmp_path):
    gff = written(tmp_path, GFF)
    one, other = pl.Series([" B1", "o2", "b1", "b1", "b1", None]), pl.Series(["tw;o", "b1", "twin", "split", "x", "b1"])
    found = placed(one, other, gff)
    assert found.placed.array(0).tolist() == [True, True, False, False, False, False]
    assert frame_of(found.features, 0).select("i", "j", "gap").rows() == [(0, 1, 200)] * 2
    assert [note.split()[1] for note in found.notes] == ["2", "1", "1"] and "'x'" in found.notes[0]
    assert placed(pl.Series(["b1", "bp"]), pl.Series(["b2", "b2"]), gff).features["genes_apart"].piece(0).to_list() == [
        2,
        1,
    ]
    with pytest.raises(InputError, match="named like 'b1'"):
        placed(pl.Series(["x"]), pl.Series(["y"]), gff)


@needs_data
def test_the_real_annotation_of_e_coli():
    expected = pl.read_csv(DATA / "position/ecoli_operons/genes.tsv", separator="\t")
    assert sorted(read_gff(DATA / "genomes/ecoli_k12.gff.gz").select(expected.columns).rows()) == sorted(
        expected.rows()
    )
