import math
import re
from collections import Counter
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from helpers import clean_rows, force, other_strand, random_dna, workspace_of
from pytest import approx

from seqleak.dna.composition import word_codes
from seqleak.dna.sequences import Sequences
from seqleak.items import features
from seqleak.items.regions import Region
from seqleak.items.sample import rule_sample
from seqleak.stats.scores import auroc


def messy_rows(rng):
    rows = clean_rows(rng, 100, 0, 50)
    for row in rows:
        pieces = [random_dna(rng, 9), random_dna(rng, 9), random_dna(rng, 5).lower(), "N", "nnn", "-", "R", "CG", "U"]
        row["sequence"] = "".join(rng.choices(pieces, k=rng.randrange(12)))
    return rows


def item_features(workspace):
    width = len(workspace.task.elements)
    groups = [features.by_element(group.read(), width) for group in features.all_features(workspace)]
    return pl.DataFrame({f"f_{name}": column for group in groups for name, column in group.items()})


def by_hand(sequence):
    text = sequence.upper().replace("U", "T")
    count, cpg = Counter(text), text.count("CG")
    plain = sum(count[base] for base in "ACGT")
    return {
        "f_length": len(text),
        "f_n_N": count["N"],
        "f_frac_N": count["N"] / max(len(text), 1),
        "f_lead_N": len(text) - len(text.lstrip("N-")),
        "f_trail_N": len(text) - len(text.rstrip("N-")),
        "f_maxrun_N": max(map(len, re.findall("[N-]*", text))),
        "f_n_other": len(text) - plain - count["N"],
        "f_frac_lower": sum(map(str.islower, sequence)) / max(len(text), 1),
        "f_gc": (count["C"] + count["G"]) / max(plain, 1),
        "f_cpg_oe": cpg * plain / max(count["C"] * count["G"], 1),
        "f_cpg_dens": cpg / max(plain - 1, 1),
    }


@pytest.mark.parametrize("batch_bases", [50, 1 << 19])
def test_features_match_their_definitions(rng, monkeypatch, batch_bases):
    force(monkeypatch, BATCH_BASES=batch_bases)
    rows = messy_rows(rng)
    with workspace_of(rows) as workspace:
        measured = item_features(workspace).to_dicts()
    for row, found in zip(rows, measured, strict=True):
        assert math.isfinite(found.pop("f_natural"))
        assert found == approx(by_hand(row["sequence"]))


@pytest.mark.parametrize("k", [2, 4, 6])
def test_words_stop_at_ends_and_other_letters(rng, k):
    texts = [row["sequence"].upper().replace("U", "T") for row in messy_rows(rng)]
    words = [text[start : start + k] for text in texts for start in range(len(text))]
    digits = str.maketrans("ACGT", "0123")
    expected = [int(word.translate(digits), 4) if re.fullmatch("[ACGT]" * k, word) else 4**k for word in words]
    assert word_codes(Sequences.from_text(texts), k).tolist() == expected


def test_keys_are_equal_exactly_when_the_counts_are(rng):
    rows = clean_rows(rng, 900, 0, 100, length=6)
    texts = [row["sequence"] for row in rows]
    shuffle = [min((one[0], *sorted(pairwise(one))) for one in (text, other_strand(text))) for text in texts]
    bases = [min("".join(sorted(text)), "".join(sorted(other_strand(text)))) for text in texts]
    with workspace_of(rows) as workspace:
        for key, kept in (("dinucleotide_key", shuffle), ("base_count_key", bases)):
            found = features.letter_counts(workspace).read()[key].to_list()
            assert len(set(found)) == len(set(kept)) == len(set(zip(found, kept, strict=True)))


def test_naturalness_knows_the_words_of_the_task_but_not_its_items(rng):
    vocabulary = [random_dna(rng, 8) for _ in range(30)]
    rows = clean_rows(rng, 400, 0, 400)
    for row in rows[1::2]:
        row["sequence"] = "".join(rng.choices(vocabulary, k=15))
    with workspace_of(rows) as workspace:
        natural = item_features(workspace)["f_natural"].to_numpy()
    assert auroc(np.arange(800) % 2, natural) > 0.99
    assert auroc(np.arange(400) < 200, natural[::2]) == approx(0.5, abs=0.09)


def test_later_elements_get_a_suffix(rng):
    rows = [{**row, "other": "ACGTN"} for row in clean_rows(rng, 10, 0, 10)]
    with workspace_of(rows, {"seq_col": "sequence,other"}) as workspace:
        first = item_features(workspace).row(0, named=True)
    assert (first["f_length"], first["f_length_2"], first["f_n_N_2"], len(first)) == (120, 5, 1, 24)


@pytest.mark.parametrize(("origin", "offset"), [("start", 0), ("end", -12), ("middle", -6), ("site", -6)])
def test_a_region_is_padded_where_the_sequence_ends(rng, origin, offset):
    rows = [{**row, "sequence": random_dna(rng, rng.randrange(1, 30))} for row in clean_rows(rng, 40, 0, 10)]
    for row in rows:
        row["site"] = rng.randrange(len(row["sequence"]))
    with workspace_of(rows, {"anchor_col": "site"}) as workspace:
        read = Region(0, origin, offset, 12).read(rule_sample(workspace), np.arange(50))
    for row, codes in zip(rows, read, strict=True):
        length = len(row["sequence"])
        start = 20 + offset + {"start": 0, "end": length, "middle": length // 2, "site": row["site"]}[origin]
        assert "".join("ACGT."[code] for code in codes) == ("." * 20 + row["sequence"] + "." * 20)[start : start + 12]
