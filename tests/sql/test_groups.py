"""From links to groups."""

from collections import Counter

from queries import assert_rows, by_rank, grouped, table


def test_ties(query, rng):
    others, owners = table(rng, 30, item=..., rank=..., value=[None, *range(15)]), table(rng, 40, item=40, value=17)
    owners += [type(owners[0])(other.item, other.value) for other in others]
    for least in (1, 2):
        firsts = {
            value: same[0].item for value, same in grouped(by_rank(others), "value").items() if len(same) >= least
        }
        expected = [
            (item, firsts[value]) for item, value in owners if value is not None and firsts.get(value, item) != item
        ]
        assert_rows(query({"least": least}, owners=owners, others=others), "item partner", expected)


def test_representative_pairs(query, rng):
    pairs, carriers = table(rng, 30, query=15, target=15), table(rng, 40, item=20, rank=..., value=14)
    first = {value: same[0].item for value, same in grouped(by_rank(carriers), "value").items()}
    expected = [(first[a], first[b]) for a, b in pairs if a in first and b in first and first[a] != first[b]]
    assert_rows(query(pairs=pairs, carriers=carriers), "item partner", expected)


def test_merged_nodes(query, rng):
    edges = table(rng, 40, one=30, other=30)
    around = {node: {end for edge in edges if node in edge for end in edge} for edge in edges for node in edge}
    rounds = [dict(query({"round": number}, edges=edges).rows()) for number in range(2)]
    for into in rounds:
        assert into.keys() == around.keys() and all(into[node] in around[node] for node in around)
        # All nodes go by one order: two that can each see the other's choice make the same one.
        assert all(into[a] == into[b] for a in into for b in into if into[a] in around[b] and into[b] in around[a])
        assert len(set(into.values())) < 0.8 * len(into)
    assert rounds[0] != rounds[1]


def test_contracted_edges(query, rng):
    edges, merged = table(rng, 40, one=20, other=20), table(rng, 20, node=..., merged_into=6)
    ends = {tuple(sorted(dict(merged)[node] for node in edge)) for edge in edges}
    assert_rows(query(edges=edges, merged_nodes=merged), "one other", [(a, b) for a, b in ends if a != b])


def test_expanded_components(query, rng):
    merged, components = table(rng, 30, node=..., merged_into=15), table(rng, 10, node=..., component=4)
    expected = [(node, dict(components).get(into, into)) for node, into in merged]
    assert_rows(query(merged_nodes=merged, components=components), "node component", expected)


def test_components(query, rng):
    members = table(rng, 30, node=..., component=8)
    expected = [(m.node, min(o.node for o in members if o.component == m.component)) for m in members]
    assert_rows(query(members=members), "node component", expected)


def test_merged_families(query, rng):
    members, components = table(rng, 30, item=..., family=15, code=2), table(rng, 8, node=..., component=3)
    expected = [m._replace(family=dict(components).get(m.family, m.family)) for m in members]
    assert_rows(query(members=members, components=components), "item family code", expected)


def test_largest_group(query, rng):
    members = table(rng, 20, family=12)
    assert query(members=members).rows() == Counter(sorted(m.family for m in members)).most_common(1)


def test_item_groups(query, rng):
    keyed = table(rng, 30, item=..., key=40)
    keys = sorted({row.key for row in keyed})
    assert_rows(query(family_keys=keyed), "item group", [(item, keys.index(key)) for item, key in keyed])
