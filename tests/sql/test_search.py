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
                expected.append(
                    (*pair, pair[per_target], len(same), smaller, cover, *min(diagonals), len(diagonals) == 1)
                )
        found = query({"min_cover": 0.125, "deviations": 0.5, "per_target": per_target}, hits=hits)
        assert_rows(found, "query target owner votes smaller_size cover diagonal reverse one_diagonal", expected)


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
    diagonals = [-70, -64, -15, 0, 12, 63, 64]
    hits = table(rng, 400, query=4, target=4, diagonal=diagonals, reverse=[False, True], query_position=20)
    hits = [hit._replace(query_size=5 * hit.query_size, target_size=5 * hit.target_size) for hit in sized(hits)]
    bands = {}
    for h in hits:
        if sum(0 <= i + h.diagonal < h.target_size for i in range(h.query_size)) >= max(40, h.query_size / 4):
            bands.setdefault((h.query, h.target, (h.diagonal + 64) // 128, h.reverse), []).append(h)
    best = sorted(bands, key=lambda key: (-len(bands[key]), key))

    def described(seeds):
        diagonal, own = max(grouped(seeds, "diagonal").items(), key=lambda entry: (len(entry[1]), entry[0]))
        positions = [seed.query_position for seed in seeds]
        anchor = min(seed.query_position for seed in own)
        return diagonal, anchor, len(seeds), min(positions), max(positions) - min(positions)

    for per_target, _ in SIDES:
        expected = [
            (*key[:2], key[3], *described(bands[key]), choice)
            for owner in range(4)
            for choice, key in enumerate([key for key in best if key[per_target] == owner][:5], 1)
        ]
        found = query({"keep": 5, "min_bases": 40, "min_share": 0.25, "per_target": per_target}, hits=hits)
        assert_rows(found, "query target reverse diagonal anchor votes first_seed spread choice", expected)


def test_twin_votes(query, rng):
    hits = sized(table(rng, 400, query=6, target=range(6, 12), reverse=[False, True], diagonal=2))
    votes = Counter(hit[:3] for hit in hits if hit.diagonal == 0 and hit.query_size == hit.target_size)
    expected = [(*pair, count) for pair, count in votes.items() if count >= 2]
    assert_rows(query({"min_votes": 2}, hits=hits), "query target reverse votes", expected)


def test_twin_candidates(query, rng):
    votes = table(rng, 90, query=15, target=15, reverse=[False, True], votes=3)
    votes, expected = one_per([row for row in votes if row.query < row.target], "query", "target", "reverse"), set()
    for owner in range(15):
        own = [(row, row.query + row.target - owner) for row in votes if owner in row[:2]]
        own.sort(key=lambda entry: (-entry[0].votes, abs(entry[1] - owner), entry[1], entry[0].reverse))
        expected |= {row[:3] for row, _ in own[:3]}
    assert_rows(query({"keep": 3}, twin_votes=votes), "query target reverse", expected)


def test_cell_pairs(query, rng):
    cells, expected = table(rng, 40, sequence=..., cell=[0] * 9 + [*range(9)], key_is_reversed=[False, True]), []
    for same in grouped(cells, "cell").values():
        rows, blocks = sorted(same), max(len(same) // 4, 1)
        pairs = [pair for block in range(blocks) for pair in combinations(rows[block::blocks], 2)]
        expected += [(a.sequence, b.sequence, a.key_is_reversed != b.key_is_reversed) for a, b in pairs]
    assert_rows(query({"block": 4}, cells=cells), "query target reverse", expected)


def test_tile_candidates(query, rng):
    hits = table(rng, 200, query=6, target=6, reverse=[False, True], diagonal=3)
    votes = Counter(map(tuple, hits))
    best = sorted(votes, key=lambda line: (-votes[line], line[0] + line[1], line[3], line[2]))
    for per_target, _ in SIDES:
        owned = ([line for line in best if line[per_target] == owner][:3] for owner in range(6))
        expected = [(*line, choice) for lines in owned for choice, line in enumerate(lines, 1)]
        found = query({"keep": 3, "per_target": per_target}, hits=hits)
        assert_rows(found, "query target reverse diagonal choice", expected)


def test_whole_copy_candidates(query, rng):
    hits = sized(table(rng, 200, query=9, target=9, diagonal=[-15, 0, 10]))
    in_place = Counter(hit[:2] for hit in hits if abs(hit.diagonal) * 2 < hit.query_size)
    votes = Counter(hit[:2] for hit in hits if abs(hit.query_size - hit.target_size) * 2 < min(hit[3:]))
    best = sorted(votes, key=lambda pair: (-votes[pair], sum(pair)))
    for per_target, _ in SIDES:
        owned = ([pair for pair in best if pair[per_target] == owner][:3] for owner in range(9))
        expected = [(*pair, choice, in_place[pair]) for pairs in owned for choice, pair in enumerate(pairs, 1)]
        found = query({"keep": 3, "bases_per_edit": 2, "per_target": per_target}, hits=hits)
        assert_rows(found, "query target choice in_place", expected)


def test_least_lower_case(query, rng):
    elements = table(rng, 60, slot=..., forward=9, lower=3, pattern=2)
    least = {forward: min(row[2:] for row in same) for forward, same in grouped(elements, "forward").items()}
    assert_rows(
        query(elements=elements), "slot forward", [row[:2] for row in elements if row[2:] == least[row.forward]]
    )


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
        expected = [
            (*m[:2], *m[-2:], None, m.shared, None, m.shared, 0)
            for m in best
            if m[per_target] not in grouped(copies, owner)
        ]
        found = query({"least": 0.5, "per_target": per_target}, matches=matches, copies=copies)
        assert_rows(found, "query target reverse diagonal anchor votes first_seed spread choice", expected)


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
