"""Coordinates."""

from collections import namedtuple
from operator import attrgetter

from queries import assert_rows, extended, table, without

Link = namedtuple("Link", "item partner")
Adjacent = namedtuple("Adjacent", "item start stop partner partner_start partner_stop side")
TURN, REACH = attrgetter("turn"), attrgetter("stop", "turn")


def intervals(rng, lengths=(1, 5, 10, 40)):
    rows = table(rng, 70, item=..., chromosome=2, start=range(0, 300, 5), rank=...)
    return extended(rows, stop=lambda row: row.start + rng.choice(lengths))


def in_order(rows):
    return sorted(rows, key=lambda row: (row.chromosome, row.start, row.stop, row.rank))


def ordered(rng):
    rows = intervals(rng)
    return without(extended(rows, turn=in_order(rows).index), "rank")


def shared(one, other):
    """Bases; less than none for a gap."""
    return min(one.stop, other.stop) - max(one.start, other.start) if one.chromosome == other.chromosome else -1000


def overlapping(owner, others):
    return {other.item: other for other in others if other != owner and shared(owner, other) > 0}


def assert_true_links(found, rows):
    rows = {row.item: row for row in rows}
    for link in found.iter_rows(named=True):
        own, other = rows[link["item"]], rows[link["partner"]]
        assert link["score"] == shared(own, other) / (own.stop - own.start) > 0 and own != other
        assert (link["diagonal"], link["reverse"]) == (own.start - other.start, False)


def test_ordered_intervals(query, rng):
    rows = intervals(rng, (0, 5, 10))
    filled = in_order(row for row in rows if row.stop > row.start)
    expected = [(row.item, row.chromosome, row.start, row.stop, turn) for turn, row in enumerate(filled, 1)]
    assert_rows(query(intervals=rows), "item chromosome start stop turn", expected)


def adjacent(owners, others, earlier_only=False):
    pairs = []
    for own in owners:
        beside = [other for other in others if other.chromosome == own.chromosome]
        before = max((other for other in beside if other.turn < own.turn), key=REACH, default=None)
        after = min((other for other in beside if other.turn > own.turn and not earlier_only), key=TURN, default=None)
        pairs += [(own, other, side) for side, other in enumerate((before, after)) if other]
    return [Adjacent(a.item, a.start, a.stop, b.item, b.start, b.stop, side) for a, b, side in pairs]


def test_adjacent_intervals(query, rng):
    rows = ordered(rng)
    for earlier_only in (False, True):
        found = query({"earlier_only": earlier_only}, owners=rows[:45], others=rows[25:])
        assert_rows(found, " ".join(Adjacent._fields), adjacent(rows[:45], rows[25:], earlier_only))


def test_interval_links(query, rng):
    rows = ordered(rng)
    owners, others = rows[:45], rows[25:]
    for earlier_only in (False, True):
        found = query(adjacent_intervals=adjacent(owners, others, earlier_only))
        allowed = {own: [other for other in others if other.turn < own.turn or not earlier_only] for own in owners}
        assert_rows(found, "item", [own.item for own in owners if overlapping(own, allowed[own])])
        assert_true_links(found, rows)
        assert set(found.select("item", "partner").rows()) <= {(a.item, b.item) for a in owners for b in allowed[a]}


def test_interval_relatives(query, rng):
    rows = ordered(rng)
    owners, others = rows[:45], rows[15:]
    relatives = {own.item: found for own in owners if (found := overlapping(own, others))}
    following = {own.item: [o for o in overlapping(own, others).values() if o.turn > own.turn] for own in owners}
    firsts = [
        Link(item, (min(following[item], key=TURN) if following[item] else max(found.values(), key=REACH)).item)
        for item, found in relatives.items()
    ]
    for partners in (3, 70):
        found = query({"partners": partners}, owners=owners, others=others, first_links=firsts)
        assert_true_links(found, rows)
        assert_rows(found.filter(choice=1), "item partner", firsts)
        assert_rows(found.filter(choice=1), "item relatives", [(item, len(all_)) for item, all_ in relatives.items()])
        for (item,), own in found.sort("choice").group_by("item"):
            assert len(set(own["partner"]) & relatives[item].keys()) == len(own) == min(partners, len(relatives[item]))
            assert own["score"][1:].is_sorted(descending=True)


def test_loci(query, rng):
    rows = intervals(rng)
    for gap in (0, 5):
        expected, locus, before = [], -1, []
        for row in in_order(rows):
            continues = any(other.chromosome == row.chromosome and row.start - other.stop < gap for other in before)
            locus += not continues
            expected.append((row.item, locus, before[-1].item if continues else None))
            before.append(row)
        assert_rows(query({"gap": gap}, intervals=rows), "item locus previous", expected)


def test_neighbours(query, rng):
    rows = intervals(rng)
    for gap in (0, 5):
        close = {(own.item, other.item) for own in rows[:45] for other in rows[45:] if -shared(own, other) < gap}
        found = query({"gap": gap}, later=rows[:45], earlier=rows[45:])
        assert set(found.rows()) <= close and set(found["item"]) == {item for item, _ in close}


def test_nearest_intervals(query, rng):
    rows = ordered(rng)
    owners, others, expected = rows[:55], {row.item: row for row in rows[55:]}, {}
    for owner in owners:
        if 0 <= (distance := min(-shared(owner, other) for other in others.values())) < 20:
            expected[owner.item] = owner, distance
    found = query({"gap": 20}, adjacent_intervals=adjacent(owners, rows[55:]))
    assert sorted(found["item"]) == sorted(expected) and expected
    for item, partner, score, diagonal in found.select("item", "partner", "score", "diagonal").rows():
        owner, distance = expected[item]
        assert (-shared(owner, others[partner]), score) == (distance, 1 - distance / 20)
        assert diagonal == owner.start - others[partner].start
