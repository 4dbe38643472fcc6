"""Tables in many parts and the operations on them, against frames in memory."""

import pickle

import numpy as np
import polars as pl
import pytest
from helpers import force
from polars.testing import assert_frame_equal
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from seqleak.core.settings import Settings
from seqleak.engine.components import components, merge_groups, single_groups
from seqleak.engine.engine import Engine, open_engine
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table

NUMBER, FLAG = pl.col("number"), pl.col("flag")


@pytest.fixture(scope="module")
def engine():
    with open_engine(Settings(threads=2)) as opened:
        yield opened


@pytest.fixture(params=[0, 1, 100], ids=["empty", "one row", "many parts"])
def frame(request, rng, monkeypatch):
    force(monkeypatch, SLICE_ROWS=25, BUCKET_ROWS=30, PART_ROWS=17, COUNTED_SLICES=3)
    choices = {"number": range(-3, 4), "text": ["", "a", "more than twelve bytes", None], "flag": [True, False, None]}
    columns = {name: rng.choices(values, k=request.param) for name, values in choices.items()}
    return pl.DataFrame(columns, schema={"number": pl.Int32, "text": pl.String, "flag": pl.Boolean})


def in_parts(engine, rng, frame):
    """Of uneven sizes, and some without rows."""
    cuts = sorted(rng.choices(range(len(frame) + 1), k=6) + [len(frame) // 2] * 2)
    return engine.tabulate(lambda rows: frame[rows], map(slice, [0, *cuts], [*cuts, len(frame)]))


def numbered(frame):
    return frame.with_row_index("row").cast({"row": pl.Int32})


def test_any_rows_of_columns_that_were_written_apart(engine, rng, frame):
    left, right = in_parts(engine, rng, frame.select("number")), in_parts(engine, rng, frame.drop("number"))
    table, expected = pickle.loads(pickle.dumps(left.beside(right).numbered("row"))), numbered(frame)
    assert (len(table), bool(table), table.columns) == (len(frame), len(frame) > 0, expected.columns)
    for whole in (table.read(), pl.concat(table.frames()), pl.concat(map(table.read, table.parts()))):
        assert_frame_equal(whole, expected)
    for _ in range(30):
        rows = slice(*sorted(rng.choices(range(len(frame) + 1), k=2)))
        assert_frame_equal(table.read(rows), expected[rows])
        numbers = np.array(rng.choices(range(len(frame)), k=rng.randrange(2 * len(frame) + 1)), np.int32)
        assert_frame_equal(table.take(numbers), expected[numbers])
        assert table.column("number", pl.Series(numbers)).tolist() == expected["number"][numbers].to_list()


def test_columns_are_chosen_and_renamed_without_a_copy(engine, rng, frame):
    table = in_parts(engine, rng, frame).numbered("row")
    files = set(engine.scratch.folder.iterdir())
    chosen = table.select("flag", place="row", one="number", same="number").select("place", "same", again="one")
    expected = numbered(frame).select(place="row", same="number", again="number")
    assert_frame_equal(chosen.read(), expected, check_column_order=False)
    assert "same" in chosen and "flag" not in chosen and set(engine.scratch.folder.iterdir()) == files
    assert table.select("row").read()["row"].to_list() == list(range(len(frame)))


def test_tables_end_to_end_and_their_removal(engine, rng, frame):
    files = set(engine.scratch.folder.iterdir())
    pieces = [frame.clear(), frame, frame.clear(), frame.reverse()]
    table, expected = Table.concat([in_parts(engine, rng, piece) for piece in pieces]), pl.concat(pieces)
    assert_frame_equal(table.read(), expected)
    assert_frame_equal(table.take(np.arange(len(table))[::-1]), expected.reverse())
    table.discard()
    assert set(engine.scratch.folder.iterdir()) == files


def test_a_query_reads_and_writes_parts_in_order(engine, rng, frame):
    links = numbered(frame).rename({"number": "item", "row": "strength"}).with_columns(partner=0, counts=True)
    found = engine.query("ordered_links", links=in_parts(engine, rng, links))
    assert_frame_equal(found.read(), links.sort("item", "strength"))
    assert all(rows.stop - rows.start <= 17 for rows in found.parts())


def test_select_count_and_totals(engine, rng, frame):
    table = in_parts(engine, rng, frame)
    selected = engine.select(table, "text", where=FLAG, twice=2 * NUMBER, one=pl.lit(1))
    assert_frame_equal(selected.read(), frame.filter(FLAG).with_columns(twice=2 * NUMBER, one=1).drop("number", "flag"))
    assert len(engine.select(table, one=pl.lit(1))) == len(frame)
    totals = engine.totals(table, flagged=FLAG, squares=NUMBER**2)
    assert totals == {"flagged": frame["flag"].sum(), "squares": (frame["number"] ** 2).sum()}
    counted = frame.filter(NUMBER != 0).group_by("text", negative=NUMBER < 0).len().sort("text", "negative")
    assert engine.count(table, "text", where=NUMBER != 0, negative=NUMBER < 0).rows() == counted.rows()


@pytest.mark.parametrize("buckets", [1, 5, 300])
def test_each_bucket_gets_its_rows_in_order(engine, rng, frame, buckets):
    bucket = (NUMBER * 41 % buckets).alias("bucket")
    found = engine.by_bucket(
        lambda number, rows: rows.with_columns(bucket=number),
        in_parts(engine, rng, frame).numbered("row"),
        lambda rows: rows.select(bucket).to_series().to_numpy(),
        buckets,
    )
    assert_frame_equal(found.read(), numbered(frame).with_columns(bucket).sort("bucket", "row"))


@pytest.mark.parametrize("spare", [0, 20, 200])
def test_scattered_rows_stand_at_their_keys(engine, rng, frame, spare):
    length = len(frame) + spare
    keys = rng.sample(range(length), len(frame))
    table = in_parts(engine, rng, frame.with_columns(key=pl.Series(keys, dtype=pl.Int32)))
    given = {key: (*row, True) for key, row in zip(keys, frame.rows(), strict=True)}
    found = engine.scatter(table, "key", length, present="given", number=9).read()
    assert found.rows() == [given.get(row, (9, None, None, False)) for row in range(length)]


def test_rows_that_every_slice_names_do_not_overfill_a_bucket(engine, monkeypatch):
    force(monkeypatch, BUCKET_ROWS=30)
    scattered, scatter = [], Engine.scatter

    def recorded(self, table, *arguments, **options):
        scattered.append(len(table))
        return scatter(self, table, *arguments, **options)

    monkeypatch.setattr(Engine, "scatter", recorded)
    rows = np.arange(3 << 19, dtype=np.int32) % 90
    named = Selection.named_by(engine, engine.write({"row": rows}), "row", 100)
    assert named.flags(slice(0, 100)).tolist() == [True] * 90 + [False] * 10
    assert scattered == [90]


def test_selections(engine, rng, frame):
    table, named = in_parts(engine, rng, frame), rng.choices(range(len(frame)), k=len(frame))
    listed = Selection.named_by(engine, engine.write({"row": np.array(named, np.int32)}), "row", len(frame))
    flagged, is_flagged = Selection.where(table, FLAG), FLAG.fill_null(False)
    cases = [
        (Selection(len(frame)), pl.lit(True)),
        (flagged, is_flagged),
        (~flagged, ~is_flagged),
        (
            listed & ~flagged & Selection.where(table, NUMBER > 0),
            pl.col("row").is_in(named) & ~is_flagged & (NUMBER > 0),
        ),
    ]
    digests = {}
    for selection, condition in cases:
        expected = numbered(frame).filter(condition)
        assert_frame_equal(selection.rows(engine, table.numbered("row")).read(), expected)
        assert selection.count(engine) == len(expected)
        assert selection.flags(np.array(named, int)).tolist() == [row in expected["row"] for row in named]
        same = Selection.named_by(engine, engine.write(expected), "row", len(frame))
        assert same.digest(engine) == selection.digest(engine)
        assert digests.setdefault(same.digest(engine), expected).equals(expected)


def lowest_by_scipy(size, edges):
    _, labels = connected_components(coo_array((np.ones(edges.shape[1]), tuple(edges)), (size, size)), directed=False)
    return np.unique(labels, return_index=True)[1][labels]


GRAPHS = {
    "sparse": lambda draw: draw.integers(0, 3000, (2, 1500)),
    "dense, with loops and repeats": lambda draw: draw.integers(0, 20, (2, 1500)),
    "only loops": lambda draw: np.tile(np.arange(100), (2, 1)),
    "chain in order": lambda draw: np.stack([np.arange(20_000), np.arange(1, 20_001)]),
    "shuffled chains": lambda draw: draw.permutation(20_000)[np.stack([np.arange(19_998), np.arange(2, 20_000)])],
    "star": lambda draw: np.stack([np.arange(2000), np.full(2000, 1000)]),
    "none": lambda draw: np.zeros((2, 0), int),
}


@pytest.mark.parametrize("in_memory", [20, 1 << 20])
@pytest.mark.parametrize("graph", GRAPHS)
def test_components_equal_scipy(engine, monkeypatch, graph, in_memory):
    force(monkeypatch, EDGES_IN_MEMORY=in_memory, SLICE_ROWS=7001, PART_ROWS=5003)
    edges = GRAPHS[graph](np.random.default_rng(0)).astype(np.int32)
    found = components(engine, engine.write({"one": edges[0], "other": edges[1]})).read().sort("node")
    assert found["node"].to_list() == np.unique(edges).tolist()
    assert found["component"].to_list() == lowest_by_scipy(20_001, edges)[np.unique(edges)].tolist()


def test_groups_are_merged_step_by_step(engine, monkeypatch):
    force(monkeypatch, EDGES_IN_MEMORY=10, SLICE_ROWS=70, BUCKET_ROWS=90)
    edges = np.random.default_rng(0).integers(0, 300, (2, 240), np.int32)
    groups = single_groups(engine, engine.write({"any": np.zeros(300)}))
    for stop in (0, 80, 160, 240):
        one, other = edges[:, max(stop - 80, 0) : stop]
        groups = merge_groups(engine, groups, engine.write({"one": one, "other": other}))
        assert groups.read()["group"].to_list() == lowest_by_scipy(300, edges[:, :stop]).tolist()
