"""The queries on the places of a corpus."""

from queries import assert_rows, extended, grouped, one_per, table, without


def with_ends(rng, rows, longest):
    return extended(rows, record_end=lambda row: row.record_start + rng.randint(1, longest))


def runs(positions):
    starts, ends = ({p + max(step, 0) for p in positions if p + step not in positions} for step in (-1, 1))
    return zip(sorted(starts), sorted(ends), strict=True)


def test_merged_places(query, rng):
    places = with_ends(rng, table(rng, 200, file=2, number=[0, 1, None], record=["a", "b"], record_start=100), 9)
    expected = [
        (*record, *run)
        for record, same in grouped(places, "file", "number", "record").items()
        for run in runs({position for row in same for position in range(row.record_start, row.record_end)})
    ]
    assert_rows(query(places=places), "file number record record_start record_end", expected)


def test_region_places(query, rng):
    intervals = table(rng, 80, item=..., chromosome=["1", "2", "3"], start=300)
    intervals = extended(intervals, stop=lambda row: row.start + rng.randint(1, 60))
    regions = table(rng, 40, file=1, number=1, record=["1", "chr1", "chr2"], record_start=list(range(20, 280, 10)))
    regions = with_ends(rng, one_per(regions, "record", "record_start"), 10)
    regions = extended(regions, chromosome=lambda row: row.record[-1])
    expected = [
        (one.item, region.record, start, end, (end - start) / (one.stop - one.start))
        for one in intervals
        for region in regions
        if one.chromosome == region.chromosome
        and (start := max(one.start, region.record_start)) < (end := min(one.stop, region.record_end))
    ]
    assert_rows(query(intervals=intervals, regions=regions), "query record record_start record_end identity", expected)


def test_corpus_links(query, rng):
    columns = {
        "number": 3,
        "record": ["a"],
        "record_start": ...,
        "query_start": 5,
        "query_end": 9,
        "reverse": [True, False],
    }
    places = with_ends(rng, table(rng, 60, query=20, file=4, identity=[1.0], **columns), 4)
    elements = one_per(table(rng, 60, item=30, element=2, query=20, lead=3), "item", "element")
    files, expected = table(rng, 4, file=..., corpus=2), []
    for item, own in grouped(elements, "item").items():
        for corpus, its_files in grouped(files, "corpus").items():
            held = grouped([place for place in places if place.file in [row.file for row in its_files]], "query")
            for one in own if all(one.query in held for one in own) else ():
                best = min(
                    held[one.query], key=lambda p: (p.record_start - p.record_end, p.file, p.number, p.record_start)
                )
                expected.append((item, corpus, one.element, best.record_start, best.query_start + one.lead))
    assert_rows(
        query(places=places, elements=elements, files=files), "item corpus element record_start query_start", expected
    )


def test_item_places(query, rng):
    places, elements = table(rng, 50, query=20, record_start=9), table(rng, 12, query=20)
    expected = without([place for place in places if (place.query,) in elements], "query")
    assert_rows(query(places=places, elements=elements), "record_start", expected)
