"""The pieces of the sampler, against brute force."""

import random

import numpy as np
import pytest
from helpers import force, mutate, other_strand, random_dna

from seqleak.core.errors import InputError
from seqleak.core.settings import Settings
from seqleak.dna.sequences import Sequences, encode
from seqleak.engine.engine import open_engine
from seqleak.engine.store import Spans, Store
from seqleak.repair import profiles as columns
from seqleak.repair.locating import NOWHERE, locate
from seqleak.repair.matching import BATCH, batches, without_overlaps
from seqleak.repair.options import MATCHES, Request
from seqleak.repair.regions import Regions
from seqleak.repair.sites import Site, find_site
from seqleak.repair.windows import Scan, Shape, blocks, windows_in


def members(regions):
    return {place for start, end in zip(regions.starts, regions.ends, strict=True) for place in range(start, end)}


def stored(path, text):
    store = Store.create(path, len(text), len(text))
    store.write(0, encode(text.encode()))
    return store


@pytest.mark.parametrize("seed", range(20))
def test_regions_are_sets(seed):
    rng = np.random.default_rng(seed)
    starts = rng.integers(100, size=(3, seed))
    ends = starts + rng.integers(9, size=(3, seed))
    first, second = Regions.covering(starts[0], ends[0]), Regions.covering(starts[1], ends[1])
    assert members(first) == members(Regions(starts[0], ends[0]))
    assert members(first & second) == members(first) & members(second)
    assert members(first - second) == members(first) - members(second)
    probes = [set(range(start, end + 1)) for start, end in zip(starts[2], ends[2], strict=True)]
    assert first.contain(starts[2], ends[2] + 1).tolist() == [probe <= members(first) for probe in probes]
    assert first.overlap(starts[2], ends[2] + 1).tolist() == [bool(probe & members(first)) for probe in probes]


def test_no_region_spans_two_chromosomes():
    chromosomes = Regions(np.array([0, 50]), np.array([50, 90]))
    for left in (chromosomes & Regions(np.array([40]), np.array([60])), chromosomes - Regions()):
        assert left.contain(np.array([45, 45, 50]), np.array([50, 55, 55])).tolist() == [True, False, True]


@pytest.mark.parametrize("count", [3, 300])
def test_profiles_count_each_window(count):
    rng = random.Random(count)
    text = "".join(rng.choices("ACGTacgtN", k=2000))
    lengths = np.array([1, 2, *(rng.randrange(1, 90) for _ in range(count))])
    starts = np.array([1999, 0, *(rng.randrange(1900) for _ in range(count))])
    reverse = starts % 2 == 1
    found = columns.profiles(encode(text.encode()), starts, lengths, reverse)
    for row, start, length, turned in zip(found, starts, lengths, reverse, strict=True):
        written = text[start : start + length]
        window = other_strand(written.upper()) if turned else written.upper()
        pairs, plain = [window[i : i + 2] for i in range(length - 1)], max(length - window.count("N"), 1)
        c, g = window.count("C"), window.count("G")
        expected = [(pairs.count(a + b) / max(plain - 1, 1)) ** 0.5 for a in "ACGT" for b in "ACGT"]
        expected += [(c + g) / plain, pairs.count("CG") * plain / max(c * g, 1)]
        expected += [sum(map(str.islower, written)) / length, window.count("N") / length]
        assert row.tolist() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("place", "said"),
    [
        (lambda n: 7, "GNT at position 7"),
        (lambda n: n // 2 - 1, "GNT at middle - 1"),
        (lambda n: n - 3, "GNT at end - 3"),
    ],
)
def test_a_site_is_found_from_any_origin(place, said):
    rng = random.Random(1)
    texts = [random_dna(rng, rng.randrange(30, 60)) for _ in range(200)]
    texts[10:] = [s[:at] + "G" + s[at + 1] + "T" + s[at + 3 :] for s in texts[10:] for at in [place(len(s))]]
    assert str(find_site(Sequences.from_text(texts), None, 8)) == said


def test_neither_chance_nor_a_wandering_motif_is_a_site():
    rng = random.Random(2)
    wandering = [
        s[:at] + "TGACGTCA" + s[at + 8 :]
        for s in (random_dna(rng, 50) for _ in range(300))
        for at in [rng.randrange(12)]
    ]
    assert find_site(Sequences.from_text(wandering), None, 8) is None
    assert find_site(Sequences.from_text([random_dna(rng, 900) for _ in range(4)]), None, 8) is None


def test_a_long_site_is_cut_to_its_middle():
    rng = random.Random(3)
    site = find_site(Sequences.from_text([random_dna(rng, 9) + "AACCGGTTA" for _ in range(99)]), None, 3)
    assert (str(site), site.conserved) == ("CGG at position 12", 9)


@pytest.mark.parametrize("site", [None, Site("start", np.array([3, 5]), np.array([2, 3]), 2)])
def test_a_dense_scan_gives_free_windows_once_each(site, tmp_path, monkeypatch):
    force(monkeypatch, BLOCK=256)
    text, free = random_dna(random.Random(4), 1500), Regions(np.array([0, 400, 1480]), np.array([300, 1200, 1500]))
    genome, scan = stored(tmp_path / "genome", text), Scan(Shape(20, 0, site, True, 0), free, 1, 0)
    found = [windows_in(genome, first, scans)[0] for first, scans in blocks([scan], len(text))]
    windows = [pair for some in found for pair in zip(some.starts.tolist(), some.reverse.tolist(), strict=True)]
    possible = [start for start in range(1500) if set(range(start, start + 20)) <= members(free)]
    assert len(set(windows)) == len(windows)
    assert {turned for _, turned in windows} == {False, True}
    if not site:
        assert [start for start, _ in windows] == possible
        return
    strands = {(start, False): text[start : start + 20] for start in possible}
    strands |= {(start, True): other_strand(text[start : start + 20]) for start in possible}
    carriers = {window for window, letters in strands.items() if letters[3] + letters[5] == "GT"}
    assert set(windows) <= carriers
    assert len(windows) > 0.8 * len(carriers)


@pytest.mark.parametrize("length", [25, 120])
def test_positives_are_placed_on_either_strand(length, tmp_path, monkeypatch):
    force(monkeypatch, BLOCK=1024)
    rng = random.Random(5)
    text, starts = random_dna(rng, 9000), [0, 9000 - length, *range(900, 1100, 7)]
    texts = [text[start : start + length] for start in starts]
    if length > 100:
        texts = [mutate(rng, s[:40], 3) + s[40:] for s in texts]
    sought = Sequences.from_text([*texts, *map(other_strand, texts), random_dna(rng, length), text[:12]])
    spans = Spans(stored(tmp_path / "positives", "".join(sought.text())), sought.starts, sought.lengths)
    with open_engine(Settings(threads=1)) as engine:
        addresses, flawless = locate(engine, stored(tmp_path / "genome", text + text[:length]), spans)
    assert addresses.tolist() == [*starts, *starts, NOWHERE, NOWHERE]
    assert length > 100 or members(flawless) == {start + i for start in (*starts, 9000) for i in range(length)}


def test_batches_part_the_rows_by_likeness():
    keys = np.random.default_rng(6).normal(size=(4 * BATCH, 2)) * [100, 1]
    found = sorted(batches(keys), key=lambda rows: keys[rows[0], 0])
    assert np.array_equal(np.concatenate([np.sort(keys[rows, 0]) for rows in found]), np.sort(keys[:, 0]))
    assert list(map(len, found)) == [BATCH] * 4


def test_the_earlier_of_two_overlapping_windows_stays():
    assert without_overlaps(np.array([50, 41, 60, 0, 0]), 10).tolist() == [True, False, True, True, False]


def test_words_of_match_as_people_type_them():
    def read(value):
        return Request.take({"match": value}).match

    assert read("Dinucleotides, N") == ("length", "gc", "composition", "ambiguous")
    assert read(["sites", "repeat"]) == ("length", "repeats", "site")
    assert read("none") == read("lengths") == ("length",)
    assert read("all") == read(None) == MATCHES
    with pytest.raises(InputError, match="it was given motif"):
        read("gc,motif")
