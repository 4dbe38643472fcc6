import pytest
from helpers import check, mutate, other_strand, random_dna


def window(rng, genome, start, split, **more):
    sequence = rng.choice([str, other_strand])(mutate(rng, genome[start : start + 100], 2))
    place = {"chrom": "chr1", "start": start, "end": start + 100}
    return {**place, "sequence": sequence, "label": rng.randrange(2), "split": split, **more}


def test_another_species_neither_overlaps_nor_hides_an_overlap(rng):
    human, mouse = random_dna(rng, 30_000), random_dna(rng, 30_000)
    rows = [window(rng, human, 300 * i, "test") for i in range(1, 91)]
    rows += [window(rng, mouse, 300 * i + shift, "train") for i in range(1, 91) for shift in (-5, 5)]
    rows += [window(rng, human, 300 * i + rng.choice([-60, 60]), "train") for i in range(1, 31)]
    assert check("overlap.windows", rows)["value"] == pytest.approx(1 / 3)


def test_assemblies_are_apart_without_sequences(rng):
    rows = [
        {"assembly": assembly, "chrom": "chr1", "start": 300 * i, "end": 300 * i + 99, "label": i % 2, "split": split}
        for assembly, split in (("hg38", "train"), ("mm10", "test"), ("hg38", "test"))
        for i in range(20)
    ]
    assert check("overlap.windows", rows)["value"] == 0.5


def test_a_sequence_that_does_not_fit_its_interval_is_no_objection(rng):
    genomes = {split: random_dna(rng, 9000) for split in ("train", "test")}
    rows = [window(rng, genomes[split], 300 * i, split, end=300 * i + 50) for split in genomes for i in range(20)]
    assert check("overlap.windows", rows)["value"] == 1


def test_a_few_shared_bases_need_not_agree(rng):
    starts = {"train": 0, "test": 95}
    rows = [window(rng, random_dna(rng, 6000), 300 * i + starts[split], split) for split in starts for i in range(19)]
    assert check("overlap.windows", rows)["value"] == 1
