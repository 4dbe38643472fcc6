import itertools

import numpy as np
import polars as pl
import pytest
from scipy.sparse import eye_array

from seqleak.cleaning import bridges
from seqleak.cleaning.allocation import allocate
from seqleak.cleaning.group_counts import GroupCounts, sum_by_part
from seqleak.cleaning.strata import Targets, cross_count, miss
from seqleak.core.settings import Settings
from seqleak.engine import tables
from seqleak.engine.engine import open_engine

FRACTIONS = np.array([0.8, 0.1, 0.1])


def allocated(sizes, codes, fractions=FRACTIONS, seed=0):
    """The counts per group, the targets and the parts, for groups of these sizes over items of these classes."""
    group, classes = np.repeat(np.arange(len(sizes)), sizes), codes.max() + 1
    counts, membership = cross_count(group, codes, (len(sizes), classes)), eye_array(classes, dtype=int, format="csr")
    targets = Targets.by_fractions(counts.sum(axis=0), fractions, membership)
    with open_engine(Settings(threads=1)) as engine:
        groups = GroupCounts.of(engine, engine.write({"group": group, "stratum": codes}), classes, seed)
        parts, loads = allocate(groups, targets, membership, seed)
        part = parts.read().sort("group")["part"].to_numpy()
    assert (loads == sum_by_part(counts, part, len(fractions))).all()
    return counts, targets, part


def pieces(sizes, one, other, cap, seed):
    units = pl.DataFrame({"number": np.arange(len(sizes)), "size": sizes})
    return bridges.pieces(units, pl.DataFrame({"one": one, "other": other, "links": 1}), cap, seed)


@pytest.mark.parametrize("seed", range(6))
def test_the_size_of_a_block_changes_nothing(monkeypatch, seed):
    random = np.random.default_rng(seed)
    sizes = np.minimum(random.zipf(1.7, [30, 900][seed % 2]), 60)
    codes = np.minimum(random.zipf(1.5, sizes.sum()), 40) - 1
    whole = allocated(sizes, codes, seed=seed)[2]
    monkeypatch.setattr(tables, "SLICE_ROWS", [5, 150][seed % 2])  # 5 is less than the strata of one group
    assert (allocated(sizes, codes, seed=seed)[2] == whole).all()


@pytest.mark.parametrize("seed", range(20))
def test_sizes_and_class_shares_are_kept(seed):
    random = np.random.default_rng(seed)
    sizes = np.minimum(random.zipf(2, 2000), 100)
    codes = np.repeat(random.choice(4, len(sizes), p=[0.6, 0.3, 0.07, 0.03]), sizes)
    codes = np.where(random.random(len(codes)) < seed / 20, random.permutation(codes), codes)
    fractions = [FRACTIONS, np.array([0.7, 0, 0.3]), np.full(7, 1 / 7)][seed % 3]
    counts, _, part = allocated(sizes, codes, fractions, seed)
    loads = sum_by_part(counts, part, len(fractions))
    assert loads.sum(axis=1) / loads.sum() == pytest.approx(fractions, abs=0.005)
    assert not loads[fractions == 0].any()
    for load in loads[fractions > 0]:
        assert load / load.sum() == pytest.approx(np.bincount(codes) / len(codes), abs=0.02)


def test_sizes_come_first_where_class_shares_cannot_be_kept():
    sizes = np.r_[300, np.ones(4700, int)]
    counts, _, part = allocated(sizes, np.r_[np.zeros(350, int), np.ones(4650, int)], np.full(5, 0.2))
    assert sum_by_part(counts, part, 5).sum(axis=1) == pytest.approx([1000] * 5, abs=100)


@pytest.mark.slow
def test_few_groups_are_balanced_whenever_any_allocation_would_be():
    possible = 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        sizes = random.integers(50, 400, 8)
        codes = (random.random(sizes.sum()) < np.repeat(random.uniform(0.44, 0.56, 8), sizes)).astype(int)
        counts, targets, part = allocated(sizes, codes, np.array([0.6, 0.15, 0.25]), seed)
        every = np.array(list(itertools.product(range(3), repeat=8)))
        loads = np.stack([(every == number) @ counts.toarray() for number in range(3)], axis=1)
        sized = loads[(np.abs(loads.sum(axis=2) / sizes.sum() - targets.fractions) <= 0.02).all(axis=1)]
        if any(miss(load, targets.items).overall <= 1 for load in sized):
            possible += 1
            assert miss(sum_by_part(counts, part, 3), targets.items).overall <= 1
    assert possible > 10


def test_thousands_of_small_classes_reach_every_part():
    random = np.random.default_rng(0)
    sizes = random.integers(1, 4, 80_000)
    counts, targets, part = allocated(sizes, np.repeat(np.arange(len(sizes)) % 10_000, sizes))
    loads = sum_by_part(counts, part, 3)
    assert targets.needed.mean() > 0.9
    assert loads[targets.needed].all()
    assert loads.sum(axis=1) / loads.sum() == pytest.approx(FRACTIONS, abs=0.02)


def test_classes_of_one_item_are_shared_out_too():
    _, _, part = allocated(np.ones(1000, int), np.arange(1000))
    assert np.bincount(part) == pytest.approx([800, 100, 100], abs=3)


def test_the_seed_changes_the_allocation():
    one, again, other = (allocated(np.ones(500, int), np.arange(500) % 2, seed=seed)[2] for seed in (1, 1, 2))
    assert (one == again).all()
    assert (one != other).mean() > 0.2


def test_a_lopsided_split_stays_lopsided_and_chance_evens_out():
    membership = eye_array(2, dtype=int, format="csr")
    meant = Targets.like(np.array([[4000, 4000], [0, 0], [1000, 100]]), membership)
    assert meant.items.sum(axis=1) == pytest.approx([8000, 0, 1100])
    assert meant.items[2, 1] / 1100 == pytest.approx(100 / 1100, abs=0.0101)
    chance = Targets.like(np.array([[3995, 4005], [0, 0], [505, 495]]), membership)
    assert chance.items[2] == pytest.approx([500, 500])


def test_a_chain_is_cut_into_contiguous_pieces_under_the_cap():
    unit = np.argsort(np.random.default_rng(0).permutation(3000))
    one, other = (np.concatenate(ends) for ends in zip(*[(unit[:-step], unit[step:]) for step in (1, 2)], strict=True))
    piece = pieces(np.ones(3000, int), one, other, 400, seed=0)[unit]
    sizes = np.unique(piece, return_counts=True)[1]
    assert sizes.max() <= 400
    assert len(sizes) <= 16
    assert np.count_nonzero(np.diff(piece)) <= 3 * len(sizes)


def test_dense_families_are_parted_at_their_thin_ties():
    links = [pair for start in range(0, 200, 20) for pair in itertools.combinations(range(start, start + 20), 2)]
    links += [(start - 1, start) for start in range(20, 200, 20)]
    one, other = np.array(links).T
    piece = pieces(np.ones(200, int), one, other, 45, seed=0)
    strays = [20 - np.unique(family, return_counts=True)[1].max() for family in piece.reshape(10, 20)]
    assert sum(strays) <= 9


def test_large_families_reach_every_part_with_some_seed():
    sizes = np.r_[60, 50, 40, 30, 20, np.ones(1300, int)]
    codes = np.repeat(np.arange(len(sizes)) % 2, sizes)
    parts = np.array([allocated(sizes, codes, np.array([0.6, 0.4]), seed)[2][:5] for seed in range(12)])
    assert parts.any(axis=0).all()
    assert not parts.all(axis=0).any()
