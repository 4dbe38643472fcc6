from collections import Counter

from queries import assert_rows, extended, grouped, one_per, table


def test_rare_blocks(query, rng):
    blocks = one_per(table(rng, 300, sequence=30, reverse=[False, True], key=60), "sequence", "reverse", "key")
    postings = table(rng, 200, sequence=30, key=60)
    carriers = Counter(row.key for row in postings)
    rarest = {
        strand: sorted((carriers[row.key], row.key) for row in own if carriers[row.key] <= 3)[:3]
        for strand, own in grouped(blocks, "sequence", "reverse").items()
    }
    expected = [
        (sequence, reverse, key, len(own))
        for (sequence, reverse), own in rarest.items()
        for _, key in own
        if min(len(own), len(rarest.get((sequence, not reverse), ()))) > 1
    ]
    found = query({"edits": 1, "carriers": 3}, blocks=blocks, postings=postings)
    assert_rows(found, "sequence reverse key blocks", expected)


def test_edit_candidates(query, rng):
    rare = extended(table(rng, 80, sequence=15, reverse=[False, True], key=40), blocks=lambda row: 2 + row.sequence % 2)
    postings = table(rng, 100, sequence=15, key=40)
    hits = Counter(
        (one.sequence, other.sequence, one.reverse) for one in rare for other in postings if one.key == other.key
    )
    expected = {(min(a, b), max(a, b), reverse) for (a, b, reverse), count in hits.items() if a != b and count > a % 2}
    assert_rows(query({"edits": 1}, rare_blocks=rare, postings=postings), "query target reverse", expected)
