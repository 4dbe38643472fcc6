from collections import Counter
from contextlib import closing
from itertools import product

import numpy as np
import pytest

from seqleak.engine.database import Database


def counted(folder, **ranked):
    with closing(Database(folder)) as database:
        counts = database.query("mann_whitney", ranked=ranked)
    return {
        genome: (wins, pairs) for genome, wins, pairs in counts.select("genome", "doubled_wins", "doubled_pairs").rows()
    }


@pytest.mark.parametrize("count", [0, 1, 6, 150])
def test_the_counts_equal_brute_force(tmp_path, count):
    rng = np.random.default_rng(0)
    genome, stratum, positive, score = (rng.integers(0, high, count) for high in (4, 3, 2, 5))
    doubled_rank, wins, pairs = np.zeros(count, np.uint32), Counter(), Counter()
    for a, b in product(range(count), repeat=2):
        if (genome[a], stratum[a]) == (genome[b], stratum[b]):
            points = int(np.sign(score[a] - score[b])) + 1
            doubled_rank[a] += points
            if positive[a] > positive[b]:
                wins[genome[a]] += points
                pairs[genome[a]] += 2
    counts = counted(tmp_path, genome=genome, stratum=stratum, positive=positive, doubled_rank=doubled_rank)
    assert counts == {number: (wins[number], pairs[number]) for number in set(genome)}


def test_counts_pass_32_bits(tmp_path):
    rank, zeros = np.arange(200_000, dtype=np.uint32), np.zeros(200_000, np.int8)
    positive = (rank >= 100_000).view(np.uint8)
    counts = counted(tmp_path, genome=zeros, stratum=zeros, positive=positive, doubled_rank=2 * rank + 1)
    assert counts == {0: (2 * 10**10, 2 * 10**10)}
