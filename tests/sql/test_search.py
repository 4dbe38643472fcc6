"""From postings to the pairs of sequences that are measured."""

import math
from collections import Counter
from itertools import combinations, product

from queries import assert_rows, extended, grouped, one_per, table

SIDES = ((False, "query"), (True, "target"))


def sized(hits):
    return extended(hits, query_size=lambda h: 20 + 10 * (h.query % 3), target_size=lambda h: 20 + 10 * (h.target % 3))


def test_hits(query, rng):
    queries = table(rng, 30, block=8, sequence=20, family=4, site=40, last_offset=[20, 25])
    targets, expected = table(rng, 30, block=8, sequence=20, family=4, site=40), []
    for ours, theirs in product(queries, targets):
        if ours.block == theirs.block and ours.family != theirs.family:
            reverse = ours.site % 2 != theirs.site % 2
            position = ours.last_offset - ours.site // 2 if reverse else ours.site // 2
            expected.append((ours.sequence, theirs.sequence, reverse, position, theirs.site // 2 - position))
    for upward_only in (False, True):
        found = query({"upward_only": upward_only}, queries=queries, targets=targets)
        wanted = [hit for hit in expected if hit[0] < hit[1] or not upward_only]
        assert_rows(found, "query target reverse query_position diagonal", wanted)


def test_kmer_votes(query, rng):
    hits = sized(table(rng, 200, query=9, target=9, reverse=[False, False, True], diagonal=[-5, -5, -5, 2]))
    for per_target, _ in SIDES:
        expected = []
        for pair, same in grouped(hits, "query", "target").items():
            smaller, diagonals = min(same[0][-2:]), {(hit.diagonal, hit.reverse) for hit in same}
            if len(same) >= smaller / 8 - 0.5 * math.sqrt(smaller / 8):
                cover = len(same) * 2**32 // smaller
                expected.append((*pair, pair[per_target], len(same), cover, *min(diagonals), len(diagonals) == 1))
        found = query({"min_cover": 0.125, "deviations": 0.5, "per_target": per_target}, hits=hits)
        assert_rows(found, "query target owner votes cover diagonal reverse one_diagonal", expected)


def test_kmer_candidates(query, rng):
    flags = [False, True]
    votes = table(rng, 80, query=9, target=9, owner=1, votes=9, cover=5, reverse=flags, diagonal=9, one_diagonal=flags)
    votes, expected = [row._replace(owner=row.query) for row in one_per(votes, "query", "target")], []
    for own in grouped(votes, "owner").values():
        own.sort(key=lambda row: (-row.votes, row.target))
        near_best = [row for row in own if row.votes >= 0.75 * own[0].votes]
        expected += [(*row[:2], *row[5:]) for row in {*near_best[:2], max(own, key=lambda row: row.cover)}]
    found = query({"keep": 2, "min_share_of_best": 0.75}, kmer_votes=votes)
    assert_rows(found, "query target reverse diagonal one_diagonal", expected)
    counts = {row[:2]: row.votes for row in votes}
    for own in found.sort("choice").partition_by("query"):
        ordered = [counts[pair] for pair in own.select("query", "target").rows()]
        assert own["choice"][0] == 1 and ordered == sorted(ordered, reverse=True)


def test_seed_candidates(query, rng):
    hits = sized(table(rng, 300, query=4, target=4, diagonal=[-15, 0, 12], reverse=[False, True], query_position=20))
    facing = [
        h for h in hits if 2 * sum(0 <= i + h.diagonal < h.target_size for i in range(h.query_size)) >= h.query_size
    ]
    seeds = {key: [h.query_position for h in same] for key, same in grouped(facing, *hits[0]._fields[:4]).items()}
    best = sorted((key for key in seeds if len(seeds[key]) >= 2), key=lambda key: (-len(seeds[key]), key))
    for per_target, _ in SIDES:
        expected = [
            (*key, len(seeds[key]), (min(seeds[key]) + max(seeds[key])) // 2, min(seeds[key]), choice)
            for owner in range(4)
            for choice, key in enumerate([key for key in best if key[per_target] == owner][:5], 1)
        ]
        found = query({"keep": 5, "min_votes": 2, "min_overlap": 0.5, "per_target": per_target}, hits=hits)
        assert_rows(found, "query target diagonal reverse votes anchor first_seed choice", expected)


def test_twin_candidates(query, rng):
    hits = sized([hit for hit in table(rng, 900, query=15, target=15, diagonal=2) if hit.query != hit.target])
    votes = Counter(hit[:2] for hit in hits if hit.diagonal == 0 and hit.query_size == hit.target_size)
    best = sorted((pair for pair in votes if votes[pair] >= 2), key=lambda p: (-votes[p], abs(p[0] - p[1]), p[1]))
    expected = {tuple(sorted(pair)) for owner in range(15) for pair in [p for p in best if p[0] == owner][:2]}
    assert_rows(query({"keep": 2, "min_votes": 2, "per_target": False}, hits=hits), "query target", expected)


def test_unordered_pairs(query, rng):
    candidates = table(rng, 30, query=4, target=range(4, 9))
    assert_rows(query(candidates=candidates), "query target", set(candidates))


def test_cell_pairs(query, rng):
    cells, expected = table(rng, 40, sequence=..., cell=[0] * 9 + [*range(9)]), []
    for same in grouped(cells, "cell").values():
        sequences, blocks = sorted(row.sequence for row in same), max(len(same) // 4, 1)
        expected += [pair for block in range(blocks) for pair in combinations(sequences[block::blocks], 2)]
    assert_rows(query({"block": 4}, cells=cells), "query target", expected)


def test_strand_pairs(query, rng):
    sequences = table(rng, 30, sequence=..., canonical=...)
    sequences = [row._replace(canonical=row.canonical // 2) for row in sequences[:22]]
    expected = [(a.sequence, b.sequence) for a, b in product(sequences, repeat=2) if a != b and a[1] == b[1]]
    assert_rows(query(sequences=sequences), "query target", expected)


def test_closest_matches(query, rng):
    matches = table(rng, 60, query=12, target=12, shared=4, containment=[0.25, 0.5], reverse=[False, True], diagonal=9)
    matches, copies = one_per(matches, "query", "target"), table(rng, 4, query=12, target=12)
    for per_target, owner in SIDES:
        close = grouped([match for match in matches if match.containment >= 0.5], owner)
        best = [max(own, key=lambda m: (m.shared, m.query, m.target)) for own in close.values()]
        expected = [(*m[:2], *m[-2:]) for m in best if m[per_target] not in grouped(copies, owner)]
        found = query({"least": 0.5, "per_target": per_target}, matches=matches, copies=copies)
        assert_rows(found, "query target reverse diagonal", expected)


def test_first_proposals(query, rng):
    candidates = one_per(
        table(rng, 60, query=8, target=8, choice=3, reverse=[False, True], diagonal=9, one_diagonal=[False, True]),
        "query",
        "target",
    )
    expected = {
        min((o for o in candidates if {*o[:2]} == {*c[:2]}), key=lambda o: (o.choice, o.query)) for c in candidates
    }
    assert_rows(query(candidates=candidates), "query target choice reverse diagonal one_diagonal", expected)


def test_crowded_queries(query, rng):
    candidates = table(rng, 60, query=20, choice=5, joined=[False, False, True])
    expected = {c.query for c in candidates if c.choice >= 3} & {c.query for c in candidates if c.joined}
    assert_rows(query({"keep": 3}, candidates=candidates), "query", expected)
