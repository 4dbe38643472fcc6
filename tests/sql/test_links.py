"""From matches between sequences to links between items, and what is read off those."""

from collections import Counter
from itertools import product

from queries import assert_rows, by_rank, extended, grouped, one_per, table, without

SCORES = [0.25, 0.5, 0.75, 1.0]


def ranked_partners(rows):
    return extended(rows, partner_rank=lambda row: 7 * row.partner % 101)


def test_exact_links(query, rng):
    rows = table(rng, 50, item=..., copy_key=10, first_forward=2, rank=...)
    owners, others = rows[:30], rows[15:]
    for partners in (1, 3):
        expected = []
        for owner in owners:
            copies = [other for other in by_rank(others) if other.copy_key == owner.copy_key and other != owner]
            expected += [
                (owner.item, copy.item, 1, owner.first_forward != copy.first_forward, 0, choice, len(copies))
                for choice, copy in enumerate(copies[:partners], 1)
            ]
        found = query({"partners": partners}, owners=owners, others=others)
        assert_rows(found, "item partner score reverse diagonal choice relatives", expected)


def test_item_matches(query, rng):
    rows = table(rng, 50, item=..., sequence=[0, 0, 1, 1, *range(12)], rank=...)
    matches = one_per([*table(rng, 1, query=1, target=1), *table(rng, 50, query=13, target=13)], "query", "target")
    for per_target, (partners, owners, others) in product((False, True), [(1, rows[:20], rows[20:]), (2, rows, rows)]):
        kept, relatives = [], Counter()
        for owner, match in product(owners, matches):
            carriers = [other for other in by_rank(others) if other.sequence == match[not per_target]]
            if owner.sequence == match[per_target]:
                first = carriers[: 1 if partners == 1 else partners + 1]
                kept += [(owner.item, *match, other.item, other.rank) for other in first if other != owner]
                relatives[owner.item, *match] += sum(other != owner for other in carriers)
        found = query({"per_target": per_target, "partners": partners}, matches=matches, owners=owners, others=others)
        assert_rows(found, "item query target partner partner_rank", kept)
        counted = found.group_by("item", "query", "target").sum()
        assert_rows(counted, "item query target copies", [(*key, count) for key, count in (+relatives).items()])


def test_links(query, rng):
    columns = {"query": 2, "target": 4, "reverse": [False, True], "diagonal": 9, "copies": [1, 3]}
    matches = ranked_partners(table(rng, 90, item=8, partner=12, **columns, score=SCORES, preference=4))
    matches = sorted(one_per(matches, "item", "partner", "query", "target"), key=lambda m: (m.query, m.target))
    for partners in (1, 5):
        expected = []
        for item, own in grouped(matches, "item").items():
            own = one_per(sorted(own, key=lambda m: (-m.preference, m.partner_rank)), "partner")
            in_turns = sorted(own, key=lambda m, own=own: grouped(own, "target")[m.target].index(m))
            expected += [
                (item, m.partner, m.score, m.reverse, m.diagonal, m.target, choice, sum(m.copies for m in own))
                for choice, m in enumerate(in_turns[:partners], 1)
            ]
        found = query({"partners": partners}, item_matches=rng.sample(matches, len(matches)))
        assert_rows(found, "item partner score reverse diagonal target choice relatives", expected)


def test_ordered_links(query, rng):
    links = one_per(table(rng, 40, item=15, strength=4, partner=2, counts=[True, False]), "item", "strength")
    counting = {(link.item, link.partner) for link in links if link.counts}
    expected = [link._replace(counts=(link.item, link.partner) in counting) for link in links]
    assert query(links=links).rows() == sorted(expected)


def test_deciding_links(query, rng):
    links = one_per(table(rng, 40, item=15, strength=4, counts=[True, False]), "item", "strength")
    expected = one_per(sorted(links, key=lambda link: (not link.counts, link.strength)), "item")
    assert_rows(query(links=links), "item strength counts", expected)


def test_group_partners(query, rng):
    rows = table(rng, 60, item=..., rank=..., value=[None, *range(12)])
    owners, others, expected = rows[:35], grouped(by_rank(rows[35:]), "value"), []
    for value, askers in grouped(by_rank(owners), "value").items():
        if value is not None and (members := others[value]):
            expected += [(asker.item, members[turn % len(members)].item) for turn, asker in enumerate(askers)]
    assert_rows(query(owners=owners, others=rows[35:]), "item partner", expected)


def test_unlinked(query, rng):
    links, stronger = table(rng, 30, item=20, partner=9), table(rng, 12, item=20)
    assert_rows(query(links=links, stronger=stronger), "item partner", [k for k in links if (k.item,) not in stronger])


def test_item_leaks(query, rng):
    links = one_per(
        table(rng, 40, item=15, partner=30, strength=4, score=SCORES, counts=[True, False]), "item", "strength"
    )
    links, expected = extended(links, kind=lambda link: "dcba"[link.strength]), []
    for item, own in grouped(sorted(links, key=lambda link: (not link.counts, link.strength)), "item").items():
        identity = next((link.score for link in own if link.kind == "b"), None)
        kind = own[0].kind if own[0].counts else None
        expected.append((item, kind, own[0].partner, sum(2**link.strength for link in own), identity))
    assert_rows(query({"aligned_kind": "b"}, links=links), "item kind partner kinds identity", expected)


def test_item_similarity(query, rng):
    matches = table(rng, 40, item=15, containment=SCORES, collinear=SCORES)
    expected = [tuple(map(max, zip(*own, strict=True))) for own in grouped(matches, "item").values()]
    assert_rows(query(item_matches=matches), "item containment collinear", expected)


def test_pair_candidates(query, rng):
    rows = table(rng, 50, item=..., rank=..., sequences_key=20, families_key=10)
    owners, others = rows[:15], by_rank(rows[15:])
    occurrences = without(extended(others * 2, sequence=lambda _: rng.randrange(20)), "sequences_key", "families_key")
    matches = table(rng, 20, item=[owner.item for owner in owners], target=20, containment=SCORES)
    carriers = grouped(by_rank(occurrences), "sequence")
    expected = {(m.item, c.item, c.rank) for m in matches if m.containment >= 0.5 for c in carriers[m.target][:2]}
    for key, owner in product(("sequences_key", "families_key"), owners):
        expected |= {(owner.item, other.item, other.rank) for other in grouped(others, key)[getattr(owner, key)][:2]}
    views = {"item_matches": matches, "other_occurrences": occurrences, "owners": owners, "others": others[::-1]}
    assert_rows(query({"near": 0.5, "most": 2}, **views), "item partner partner_rank", expected)


def test_copied_items(query, rng):
    pairs = ranked_partners(table(rng, 40, item=15, partner=..., score=SCORES))
    best = one_per(sorted(pairs, key=lambda pair: (-pair.score, pair.partner_rank)), "item")
    assert_rows(
        query({"near": 0.75}, scored_pairs=pairs), "item partner score", [p[:3] for p in best if p.score >= 0.75]
    )


def test_twin_items(query, rng):
    twins = one_per(
        table(rng, 10, query=6, target=range(6, 12), identity=SCORES, reverse=[False, True]), "query", "target"
    )
    rows, expected = table(rng, 60, item=..., sequence=14, rank=..., split=2, code=2), []
    for twin, own, same in product(twins, rows, grouped(by_rank(rows), "sequence", "split", "code").values()):
        if {own.sequence, (first := same[0]).sequence} == {twin.query, twin.target}:
            sequences = own.sequence, first.sequence, twin.identity, twin.reverse
            expected.append((own.item, first.item, first.rank, *sequences, len(same), own.code, first.code))
    names = "item partner partner_rank query target identity reverse copies code partner_code"
    assert_rows(query(twins=twins, occurrences=rows), names, expected)


def test_twin_agreement(query, rng):
    twins = table(rng, 90, query=9, target=9, code=[-1, 0, 1], partner_code=[-1, 0, 1])
    pairs = {twin for twin in twins if twin.query < twin.target and -1 not in twin}
    independent = min(len(grouped(pairs, side)) for side in ("query", "target"))
    assert query(twin_items=twins).rows() == [(len(pairs), sum(p.code == p.partner_code for p in pairs), independent)]


def test_opposite_twins(query, rng):
    twins = table(rng, 50, item=20, code=[-1, 0, 1], partner_code=[-1, 0, 1])
    assert_rows(query(twin_items=twins), "item", {t.item for t in twins if {t.code, t.partner_code} == {0, 1}})


def test_deciding_twins(query, rng):
    twins = ranked_partners(table(rng, 60, item=12, partner=..., identity=SCORES, code=2, partner_code=3))
    votes = Counter((twin.item, twin.partner_code) for twin in twins)
    best = one_per(sorted(twins, key=lambda t: (-votes[t.item, t.partner_code], -t.identity, t.partner_rank)), "item")
    assert_rows(query(twin_items=twins), "item partner score code partner_code", [twin[:5] for twin in best])


def test_nearest_sequences(query, rng):
    matches = table(rng, 40, item=15, target=..., shared=4, containment=SCORES)
    homologs, usable = table(rng, 20, item=..., target=40), grouped([m for m in matches if m.shared >= 2], "item")
    expected = [(*link, 0) for link in homologs if link.item not in usable]
    distant = table(rng, 30, item=..., target=40)
    expected += [(*link, 0) for link in distant if link.item not in {*usable, *grouped(homologs, "item")}]
    for item, own in usable.items():
        expected += [(item, m.target, m.containment) for m in own if m.containment == max(m.containment for m in own)]
    found = query({"min_shared": 2}, item_matches=matches, homology_links=homologs, distant_links=distant)
    assert_rows(found, "item target score", expected)


def test_nearest_items(query, rng):
    nearest, expected = table(rng, 20, item=12, target=10, score=SCORES), []
    others = table(rng, 50, item=..., sequence=8, rank=..., label=["a", "b", "c", None])
    for item, target, score in nearest:
        labels = grouped([other for other in by_rank(others) if other.sequence == target], "label").values()
        expected += [(item, same[0].item, len(same), score) for same in sorted(labels, key=len, reverse=True)[:2]]
    assert_rows(query({"most": 2}, nearest_sequences=nearest, others=others), "item partner weight score", expected)


def test_lookup_partners(query, rng):
    whole, intervals = (table(rng, size, item=20, partner=30, score=SCORES) for size in (6, 25))
    nearest, expected = table(rng, 15, item=20, partner=30, score=SCORES, weight=[1, 2, 5]), []
    for item in range(20):
        sources = [grouped(source, "item")[item] for source in (whole, nearest, intervals)]
        expected += [(*row[:3], getattr(row, "weight", 1)) for row in next(filter(None, sources), [])]
    found = query(whole_copies=whole, nearest_items=nearest, interval_links=intervals)
    assert_rows(found, "item partner similarity weight", expected)


def test_lookup_answers(query, rng):
    partners = table(rng, 50, item=12, partner=..., weight=[1, 2], rank=..., code=3, value=SCORES)
    partners, majorities, means = extended(partners, similarity=lambda row: row.item / 16), [], []
    for item, own in grouped(by_rank(partners), "item").items():
        votes = [row for row in own for _ in range(row.weight)]
        majorities.append((item, Counter(row.code for row in votes).most_common(1)[0][0], item / 16, own[0].partner))
        means.append((item, sum(row.value for row in votes) / len(votes), item / 16, own[0].partner))
    names, measured = "item answer similarity partner", [row._replace(code=-1) for row in partners]
    assert_rows(query({"regression": False}, lookup_partners=partners), names, majorities)
    assert_rows(query({"regression": True}, lookup_partners=measured), names, means)


def test_rechosen_links(query, rng):
    links = one_per(table(rng, 40, item=9, choice=8, relatives=9, partner=50), "item", "choice")
    expected = [
        (link.item, choice, len(own), link.partner)
        for own in grouped(links, "item").values()
        for choice, link in enumerate(sorted(own)[:2], 1)
    ]
    assert_rows(query({"partners": 2}, links=links), "item choice relatives partner", expected)
