"""Our own parsers on seeded random text: what is well formed is read exactly, and the rest is read or refused."""

import polars as pl
import pytest
from helpers import random_dna

from seqleak.core.errors import InputError

NOISE = [*"=|:-_ \t,;\"'>#@()+.\\\r\n\x00é0159", "label=", "split=", "chr", "train", "9" * 25, "1e9", "\ufeff"]


def word(rng, letters="abcxyzABC019_."):
    return rng.choice("abc") + "".join(rng.choices(letters, k=rng.randrange(1, 8)))


def damaged(rng, text):
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(text))
        text = text[:place] + rng.choice(NOISE) * rng.randrange(3) + text[place + rng.randrange(3) :]
    return text


def test_fasta_tokens_are_read_in_any_order_and_spacing(rng, put, items):
    for _ in range(20):
        records = [(f"{word(rng)}{i}", rng.choice("01"), rng.randrange(3), random_dna(rng, 30)) for i in range(12)]
        text = ""
        for name, label, split, sequence in records:
            tokens = [f"label={label}", f"split={('train', 'dev', 'test')[split]}", f'note="{word(rng)} {word(rng)}"']
            header = "".join(rng.choice([" ", "  ", "\t"]) + token for token in rng.sample(tokens, 3))
            text += f">{name}{header}\n{sequence}\n"
        assert items(put("task.fa", text), unsplit=True).select("id", "label", "split", "sequence_0").rows() == records


def test_coordinates_in_ids_are_read_exactly(rng, items):
    intervals = [
        (f"chr{word(rng)}", start, start + rng.randrange(1, 10**4), rng.choice(["+", "-", None]))
        for start in (rng.randrange(10 ** rng.randint(1, 10)) for _ in range(300))
    ]
    ids = [f"{chrom}:{start}-{end}" + (f"({strand})" if strand else "") for chrom, start, end, strand in intervals]
    found = items(test=pl.DataFrame({"id": ids, "seq": "ACGT"}))
    assert found.select("chrom", "start", "end", "strand").rows() == intervals


@pytest.mark.parametrize(
    ("name", "header", "line"),
    [
        ("task.fa", "", ">s{i} label={label} split=test\n{dna}\n"),
        ("task.fa", "", ">chr1:{i}00-{i}30(+)|{label}\n{dna}\n"),
        ("task.csv", "# title\nid,sequence,label\n", "chr2:{i}0-{i}9,{dna},{label}\n"),
        ("task.tsv", "chrom\tstart\tend\tseq\ty\n", "chr1\t{i}00\t{i}30\t{dna}\t{label}\n"),
        ("task.bed", "track name=x\n", "chr1\t{i}00\t{i}30\t{label}\t0\t-\n"),
    ],
)
def test_damaged_text_is_read_soundly_or_refused(name, header, line, rng, put, items):
    outcomes = set()
    for _ in range(60):
        text = header + "".join(line.format(i=i, label=i % 2, dna=random_dna(rng, 30)) for i in range(1, 7))
        try:
            found = items(test=put(name, damaged(rng, text)))
        except InputError as error:
            assert name in str(error)
            outcomes.add("refused")
        else:
            assert "start" not in found or ((found["start"] >= 0) & (found["start"] <= found["end"])).all()
            outcomes.add("read")
    assert outcomes == {"read", "refused"}
