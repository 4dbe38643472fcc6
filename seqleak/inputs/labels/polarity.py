"""Which of two classes holds the positives."""

import re
from collections.abc import Sequence

_NEGATIVE = re.compile(r"neg.*|non.+|not?([-_ ].*)?|-|control|background|decoy|inactive")
_POSITIVE = re.compile(r"pos.*|yes|\+")


def polarity(name: str) -> int:
    """1 for a lower-case name such as positive, -1 for one such as control, and else 0."""
    return bool(_POSITIVE.fullmatch(name)) - bool(_NEGATIVE.fullmatch(name))


def more_positive(names: Sequence[str]) -> int | None:
    """Which of two lower-case names, if their words tell."""
    signs = list(map(polarity, names))
    return int(signs[1] > signs[0]) if len(signs) == 2 and signs[0] != signs[1] else None
