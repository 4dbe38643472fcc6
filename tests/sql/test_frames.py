"""From protein seeds to the reading frames that are aligned."""

from queries import assert_rows, extended, grouped, one_per, table


def test_frame_candidates(query, rng):
    hits = table(rng, 300, query=3, target=3, reverse=[False, True], diagonal=[-4, 2], query_position=24)
    hits = extended(hits, frame=lambda hit: hit.query_position % 3, stretch=lambda hit: hit.query_position // 12)
    frames = grouped(hits, "query", "target", "reverse", "diagonal", "frame", "stretch")
    for per_target in (False, True):
        expected = [(*key[:4], key[per_target], min(h.query_position for h in same)) for key, same in frames.items()]
        found = query({"per_target": per_target, "stretch": 12}, hits=hits)
        assert_rows(found, "query target reverse diagonal owner anchor", expected)


def test_best_frames(query, rng):
    flags = [False, True]
    rows = table(rng, 150, query=5, target=7, reverse=flags, diagonal=3, owner=1, anchor=3, backward=flags, ungapped=4)
    rows = [row._replace(owner=row.query) for row in one_per(rows, "query", "target", "reverse", "diagonal", "anchor")]
    pairs = grouped(rows, "query", "target").values()
    best = [min(same, key=lambda row: (-row.ungapped, row.anchor, row.diagonal, row.reverse)) for same in pairs]
    expected = [
        (*row, choice)
        for own in grouped(best, "owner").values()
        for choice, row in enumerate(sorted(own, key=lambda row: (-row.ungapped, row.target))[:3], 1)
    ]
    assert_rows(query({"keep": 3}, diagonals=rows), " ".join([*rows[0]._fields, "choice"]), expected)
