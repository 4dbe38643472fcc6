"""From items to distinct sequences, samples and counts."""

import hashlib
from collections import Counter

from queries import assert_rows, by_rank, extended, grouped, one_per, table, without


def test_distinct_sequences(query, rng):
    elements = table(rng, 60, slot=..., forward=25)
    firsts = [
        min((e.slot % 2, forward, e.slot) for e in same) for forward, same in grouped(elements, "forward").items()
    ]
    assert query({"width": 2}, elements=elements).rows() == [first[1:] for first in sorted(firsts)]


def test_element_sequences(query, rng):
    elements, distinct = table(rng, 40, slot=..., forward=15), table(rng, 15, sequence=..., forward=..., slot=40)
    expected = [(e.slot, d.sequence, e.slot == d.slot) for e in elements for d in distinct if e.forward == d.forward]
    assert_rows(query(elements=elements, distinct_sequences=distinct), "slot sequence is_first", expected)


def test_lowest_hashes(query, rng):
    elements = table(rng, 60, slot=..., forward=20)
    second = grouped([e for e in elements if e.slot % 2], "forward")
    found = query({"width": 2, "element": 1, "most": 7}, elements=elements)
    assert found["item"].to_list() == [min(second[forward]).slot // 2 for forward in sorted(second)[:7]]


def test_sampled_items(query, rng):
    drawn = table(rng, 90, item=..., rank=..., split=3, code=2, draw=10)
    quotas = one_per(table(rng, 6, split=3, code=2, quota=[1, 4, 50]), "split", "code")
    strata = grouped(sorted(drawn, key=lambda row: (row.draw, row.rank)), "split", "code")
    expected = [row.item for split, code, quota in quotas for row in strata[split, code][:quota]]
    assert_rows(query(drawn_items=drawn, quotas=quotas), "item", expected)


def test_split_digests(query, rng):
    rows = table(rng, 10, item=..., letters=["AC GT", "acgt", "AA|CC"], label=["+", "b"])
    texts = {row.item: f"{row.letters.lower().replace(' ', '')}|{row.label}" for row in rows}
    expected = [(item, hashlib.md5(text.encode()).hexdigest()) for item, text in texts.items()]
    assert_rows(query(labelled_items=rows), "item digest", expected)


def test_distinct_counts(query, rng):
    listed = table(rng, 30, value=40)
    assert query(listed=listed).item() == len(set(listed))


def test_flagged_counts(query, rng):
    population, flagged = table(rng, 50, item=..., label=["a", "b", "a;b", "", None]), table(rng, 40, item=70)
    for multilabel in (False, True):
        members = {None: population}
        for row in population:
            for name in filter(None, (row.label or "").split(";") if multilabel else [row.label]):
                members.setdefault(name, []).append(row)
        expected = [(name, len(rows), sum((row.item,) in flagged for row in rows)) for name, rows in members.items()]
        found = query({"multilabel": multilabel}, population=population, flagged=flagged)
        assert_rows(found, "class items flagged", expected)


def test_repeated_items(query, rng):
    members = table(rng, 40, item=..., copy_key=20, rank=...)
    expected = [m.item for m in members if any(o.copy_key == m.copy_key and o.rank < m.rank for o in members)]
    assert_rows(query(members=members), "item", expected)


def test_conflicting_items(query, rng):
    members = table(rng, 40, item=..., strand_key=20, code=2)
    expected = [m.item for m in members if any(o.strand_key == m.strand_key and o.code != m.code for o in members)]
    assert_rows(query(members=members), "item", expected)


def test_base_count_cells(query, rng):
    members = extended(table(rng, 60, forward=50, code=2), base_count_key=lambda row: row.forward % 15)
    sequences = {m for m in members if m._replace(code=1 - m.code) not in members}
    cells = Counter((len(cell), sum(m.code for m in cell)) for cell in grouped(sequences, "base_count_key").values())
    assert query(members=members).rows() == sorted((*cell, count) for cell, count in cells.items())


def test_base_count_classes(query, rng):
    axes = dict.fromkeys(("length", "gc", "at_skew", "cg_skew"), lambda row: 2 * row.cell)
    members = extended(table(rng, 80, cell=8, family=12, code=3), **axes)
    families = [rows[0] for rows in grouped(members, "cell", "family").values() if len({r.code for r in rows}) == 1]
    counts = sorted(Counter((row.cell, row.code) for row in families).items())
    expected = [(cell, code, *[2 * cell] * 4, count) for (cell, code), count in counts]
    assert query({"most": 15}, members=members).rows() == expected[:15]


def test_category_labels(query, rng):
    members = table(rng, 90, category=8, fold=2, code=3, label=["a", "a;b", "ab"], scaled_value=100)
    wanted = table(rng, 5, category=..., number=...)
    for label in (None, "b"):
        classes = extended(members, kind=lambda m, label=label: int(label in m.label.split(";")) if label else m.code)
        expected = [
            (dict(wanted)[category], fold, kind, len(rows), sum(row.scaled_value for row in rows))
            for (category, fold, kind), rows in grouped(classes, "category", "fold", "kind").items()
            if category < 5
        ]
        assert query({"label": label}, members=members, wanted=wanted).rows() == sorted(expected)


def test_libraries(query, rng):
    patterns = table(rng, 40, pattern=12)
    counts = Counter(row.pattern for row in patterns)
    expected = sorted(((pattern, n) for pattern, n in counts.items() if n >= 3), key=lambda row: (-row[1], row[0]))
    assert query({"least": 3}, patterns=patterns).rows() == expected


def test_distinct_positions(query, rng):
    listed = table(rng, 40, position=15)
    assert_rows(query(listed=listed), "position", set(listed))


def test_pooled_members(query, rng):
    elements = table(rng, 40, task=3, member=10)
    assert_rows(query(elements=elements), "task item", set(elements))


def test_folds(query, rng):
    members = table(rng, 60, item=..., family=25, rank=..., code=2, draw=4)
    families = grouped(by_rank(members), "family").values()
    families = sorted(families, key=lambda same: (-len(same), same[0].code, same[0].draw, same[0].rank))
    expected = [(member.item, turn % 5) for turn, family in enumerate(families) for member in family]
    assert_rows(query({"folds": 5}, members=members), "item fold", expected)


def test_mann_whitney(query, rng):
    rows = table(rng, 70, genome=3, stratum=2, positive=2, score=6)

    def doubled_wins(row, rivals):
        return sum(2 * (row.score > o.score) + (row.score == o.score) for o in rivals if o[:2] == row[:2])

    ranked = extended(rows, doubled_rank=lambda row: doubled_wins(row, rows))
    expected = []
    for genome, own in grouped(rows, "genome").items():
        negatives, positives = ([row for row in own if row.positive == side] for side in (0, 1))
        pairs = sum(one.stratum == other.stratum for one in positives for other in negatives)
        expected.append((genome, sum(doubled_wins(row, negatives) for row in positives), 2 * pairs))
    assert_rows(query(ranked=without(ranked, "score")), "genome doubled_wins doubled_pairs", expected)
