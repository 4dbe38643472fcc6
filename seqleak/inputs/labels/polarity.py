"""Which of two classes holds the positives."""

import re
from collections.abc import Sequence

_NEGATIVE = re.compile(r"(neg|control|background|decoy|random|shuffl|scrambl).*|non.+|not?([-_ ].*)?|-|inactive")
_POSITIVE = re.compile(r"pos.*|yes|\+")


def polarity(name: str) -> int:
    """1 for a lower-case name such as positive, -1 for one such as control, and else 0."""
    return bool(_POSITIVE.fullmatch(name)) - bool(_NEGATIVE.fullmatch(name))


def more_positive(names: Sequence[str]) -> int | None:
    """Which of two lower-case names, if their words tell."""
    signs = list(map(polarity, names))
    return int(signs[1] > signs[0]) if len(signs) == 2 and signs[0] != signs[1] else None


def positive_class(classes: Sequence[str]) -> str | None:
    """Which of a task's two classes, if their names tell."""
    told = more_positive(["no" if name in ("0", "-1", "false") else name for name in map(str.lower, classes)])
    return None if told is None else classes[told]
