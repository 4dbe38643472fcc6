"""Random rows for a query of sql/, and the plain loops that tests compare it with."""

from collections import defaultdict, namedtuple
from operator import attrgetter


def table(rng, size, **columns):
    """Rows as named tuples. A column is n for numbers below n, a list to choose from, or ... for unique numbers."""
    row = namedtuple("Row", columns)

    def values(kind):
        if kind is ...:
            return rng.sample(range(size), size)
        return rng.choices(range(kind) if isinstance(kind, int) else kind, k=size)

    return list(map(row._make, zip(*map(values, columns.values()), strict=True)))


def extended(rows, **columns):
    """With columns that are functions of a row."""
    row = namedtuple("Row", [*rows[0]._fields, *columns])
    return [row(*old, *(function(old) for function in columns.values())) for old in rows]


def without(rows, *names):
    row = namedtuple("Row", [name for name in rows[0]._fields if name not in names])
    return [row(*(getattr(old, name) for name in row._fields)) for old in rows]


def one_per(rows, *names):
    return [same[0] for same in grouped(rows, *names).values()]


def grouped(rows, *names):
    groups = defaultdict(list)
    for row in rows:
        groups[attrgetter(*names)(row)].append(row)
    return groups


def by_rank(rows):
    return sorted(rows, key=attrgetter("rank"))


def assert_rows(frame, names, expected):
    """In any order."""
    expected = [row if isinstance(row, tuple) else (row,) for row in expected]
    assert sorted(frame.select(names.split()).rows(), key=_in_order) == sorted(map(tuple, expected), key=_in_order)


def _in_order(row):
    return [(value is None, value) for value in row]
