"""Each query of clean and split, against brute force."""

from collections import Counter, defaultdict

import polars as pl
import pytest

from seqleak.engine.database import Database


@pytest.fixture
def query(tmp_path):
    database = Database(tmp_path)

    def run(name, values=None, **views):
        return database.query(name, values, **{view: pl.DataFrame(rows) for view, rows in views.items()}).rows()

    yield run
    database.close()


@pytest.fixture
def members(rng):
    """Items in groups that are named by their lowest rank, and in units within those."""
    ranks, lowest, rows = rng.sample(range(200), 200), {}, []
    for rank in range(200):
        family = lowest.setdefault(rng.randrange(70), rank)
        unit = lowest.setdefault((family, rng.randrange(2)), rank)
        described = {"part": rng.randrange(3), "stratum": rng.randrange(3), "barred": rng.random() < 0.2}
        rows.append({"item": ranks[rank], "rank": rank, "family": family, "unit": unit, **described})
    return rng.sample(rows, len(rows))


@pytest.fixture
def links(rng):
    return [{"item": rng.randrange(25), "partner": rng.randrange(25), "kind": rng.randrange(3)} for _ in range(90)]


def grouped(rows, *keys):
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return groups


def test_group_strata(query, members):
    names = sorted({row["family"] for row in members})
    cells = grouped(members, "family", "stratum")
    expected = [(family, stratum, len(rows), names.index(family)) for (family, stratum), rows in cells.items()]
    assert sorted(query("group_strata", members=members)) == sorted(expected)


def test_shuffled_strata(query, members, rng):
    draws = [rng.getrandbits(64) for _ in members]
    cells = [(*key, len(rows), draws[key[0]]) for key, rows in grouped(members, "family", "stratum").items()]
    schema = {"family": pl.Int32, "stratum": pl.Int32, "items": pl.Int32, "draw": pl.UInt64}
    expected = [cell[:3] for cell in sorted(cells, key=lambda cell: (cell[3], cell[1]))]
    assert query("shuffled_strata", group_strata=pl.DataFrame(cells, schema, orient="row")) == expected


def test_order_statistics(query, rng):
    values, turns = [rng.randrange(30) / 7 for _ in range(100)], [0, 17, 17, 99]
    found = query("order_statistics", measurements={"value": values}, wanted={"turn": turns})
    assert sorted(found) == [(turn, sorted(values)[turn]) for turn in (0, 17, 99)]


def test_strongest_links(query, links):
    best = [min(rows, key=lambda row: (row["kind"], row["partner"])) for rows in grouped(links, "item").values()]
    assert sorted(query("strongest_links", links=links)) == sorted(tuple(row.values()) for row in best)


def test_hub_links(query, links):
    hubs = [rows for rows in grouped(links, "partner").values() if len({row["item"] for row in rows}) >= 4]
    expected = [(row["partner"], row["item"], row["kind"]) for rows in hubs for row in rows]
    assert 0 < len(expected) < len(links)
    assert sorted(query("hub_links", {"least": 4}, links=links)) == sorted(expected)


def test_link_counts(query, links):
    pairs = {(row["kind"], frozenset((row["item"], row["partner"]))) for row in links}
    assert query("link_counts", links=links) == sorted(Counter(kind for kind, _ in pairs).items())


def test_majority_parts(query, members):
    expected = []
    for rows in grouped(members, "family").values():
        home = max(range(3), key=[row["part"] for row in rows].count)
        if home == 2 and len(rows) > 1 and any(row["barred"] for row in rows):
            home = 0
        expected += [(row["item"], home) for row in rows if row["part"] != home]
    assert sorted(query("majority_parts", {"train": 0, "test": 2}, members=members)) == sorted(expected)


def test_manifest_groups(query, members):
    groups = sorted(grouped(members, "family", "part").values(), key=lambda rows: min(row["rank"] for row in rows))
    expected = [(row["item"], number, len(rows)) for number, rows in enumerate(groups) for row in rows]
    assert sorted(query("manifest_groups", members=members)) == sorted(expected)


def test_oversized_units(query, members):
    sizes, units = Counter(row["family"] for row in members), sorted(grouped(members, "unit", "family").items())
    expected = [(unit, number, len(rows)) for number, ((unit, family), rows) in enumerate(units) if sizes[family] > 4]
    assert 0 < len(expected) < len(units)
    assert sorted(query("oversized_units", {"cap": 4.0}, members=members)) == expected


def test_unit_links(query, rng):
    ends = [(first + rng.randrange(4), first + rng.randrange(4)) for first in rng.choices((0, 4), k=80)]
    expected = Counter((one, other) for one, other in ends if one != other and one < 4)
    links = [{"one": one, "other": other} for one, other in ends]
    found = query("unit_links", links=links, units={"unit": [0, 1, 2, 3]})
    assert {(one, other): count for one, other, count in found} == expected


def test_balanced_strata(query, rng):
    draws = rng.sample(range(10**9), 800)
    members = [
        {"family": family, "stratum": stratum, "length": 50 * (1 + family % 2), "gc": family, "draw": draws[family]}
        for family in range(800)
        for stratum in (0, 1, 1)
    ]
    rows = query("balanced_strata", {"bands": 8, "run": 20}, members=rng.sample(members, len(members)))
    order = [family for family, _, _ in rows[::2]]
    assert sorted(order) == list(range(800))
    assert rows == [(family, stratum, stratum + 1) for family in order for stratum in (0, 1)]
    for start in range(0, 800, 80):  # a tenth of the order has a tenth of each run
        assert set(Counter((family % 2, family // 40) for family in order[start : start + 80]).values()) == {2}


def test_control_parts(query, members):
    drawn = [{**row, "pool": row["part"], "draw": row["rank"]} for row in members]
    quotas = [
        {"pool": pool, "stratum": stratum, "part": part, "stop": stop}
        for pool, stratum in [(0, 0), (0, 1), (2, 1)]
        for part, stop in [(0, 4), (2, 9)]
    ]
    expected = [
        (row["item"], part)
        for cell in [(0, 0), (0, 1), (2, 1)]
        for row, part in zip(
            sorted(grouped(drawn, "pool", "stratum")[cell], key=lambda row: row["draw"]),
            [0] * 4 + [2] * 5,
            strict=False,
        )
    ]
    assert sorted(query("control_parts", members=drawn, quotas=quotas)) == sorted(expected)


def test_earlier_parts(query, rng):
    current = [{"item": i, "rank": rank, "key": rng.randrange(40)} for i, rank in enumerate(rng.sample(range(99), 99))]
    earlier = [{"item": i, "part": rng.randrange(3), "key": rng.randrange(40)} for i in range(70)]
    waiting, expected = list(earlier), []
    for row in sorted(current, key=lambda row: row["rank"]):
        if old := next((old for old in waiting if old["key"] == row["key"]), None):
            waiting.remove(old)
            expected.append((row["item"], old["item"], old["part"]))
    assert sorted(query("earlier_parts", current_items=current, earlier_items=earlier)) == sorted(expected)


def test_linked_parts(query, links):
    placed, expected = [{**link, "part": link["partner"] % 3} for link in links], []
    for (item,), own in grouped(placed, "item").items():
        votes = Counter(link["part"] for link in own)
        part = min(votes, key=lambda part: (-votes[part], part))
        kind, partner = min((link["kind"], link["partner"]) for link in own if link["part"] == part)
        expected.append((item, part, partner, kind, len(votes)))
    assert sorted(query("linked_parts", links=placed)) == sorted(expected)


def test_family_rings(query, members):
    expected = []
    for family in grouped(members, "family").values():
        ring = [row["item"] for row in sorted(family, key=lambda row: row["rank"])]
        expected += zip(ring, ring[1:] + ring[:1], strict=True) if len(ring) > 1 else []
    assert sorted(query("family_rings", members=members)) == sorted(expected)
