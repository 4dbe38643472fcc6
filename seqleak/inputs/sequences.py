"""Telling DNA from other text, and cleaning it."""

import re

import polars as pl

from seqleak.inputs.cells import BadCell, as_string, is_text, refuse
from seqleak.inputs.files import MAX_BASES, TOO_LONG

_LETTERS = r"ACGTUNRYSWKMBDHVXacgtunryswkmbdhvx.\-"
_WITHOUT_COMMON = str.maketrans("", "", "ACGTUNacgtun-. \t\n")
_SHORTEST = 8  # below this, too many words are made of A, C, G, T and N
_MISSING = ("NA", "NaN", "nan")  # what R and pandas write for no value


def looks_like_dna(text: str) -> bool:
    start = text.strip("-. \t")[:400]
    return len(start) >= _SHORTEST and len(start.translate(_WITHOUT_COMMON)) <= len(start) // 5


def holds_dna(cells: pl.Series) -> bool:
    """Whether most of a column's filled cells are DNA."""
    if cells.dtype not in (pl.String, pl.Binary, pl.Categorical, pl.Enum, pl.List(pl.String)):
        return False
    filled = cells.drop_nulls()
    some = filled.gather_every(len(filled) // 50 + 1)
    if some.dtype != pl.String:
        some = as_string(some, "") if is_text(some) else some.clear()
    texts = [text for text in some.to_list() if text.strip()]
    return 2 * sum(map(looks_like_dna, texts)) > len(texts)


def clean_sequences(cells: pl.Series) -> pl.Series:
    """Nucleotide letters alone, in the case that they were written in."""
    text = as_string(cells, " ").fill_null("")
    if (text.str.len_bytes() <= 3).any():
        text = text.replace(_MISSING, "")
    if not _is_plain(text).all():
        text = text.str.strip_chars()
        if len(spaced := text.str.contains(r"\s").arg_true()):
            text = text.scatter(spaced, [join_words(words) for words in text.gather(spaced)])
        if len(foreign := (~_is_plain(text)).arg_true()):
            raise BadCell(cells.name, foreign[0], _why_not_dna(text[foreign[0]]))
    refuse(text, text.str.len_bytes() > MAX_BASES, lambda _: f"the sequence is {TOO_LONG}.")
    return text


def _is_plain(text: pl.Series) -> pl.Series:
    return text.str.contains(f"^[{_LETTERS}]*$")


def join_words(text: str) -> str:
    """One sequence from words: k-mers that overlap are merged, and other words set end to end."""
    words = text.split()
    k, letters = len(words[0]), "".join(words)
    if k <= 32 and len(set(map(len, words))) == 1:
        columns = [letters[place::k] for place in range(k)]
        for step in range(1, k):
            beyond_chance = step == 1 or (len(words) - 1) * (k - step) >= 16
            if beyond_chance and all(columns[place + step][:-1] == columns[place][1:] for place in range(k - step)):
                added = columns[-1] if step == 1 else "".join(word[-step:] for word in words)
                return words[0][:-step] + added
    return letters


def _why_not_dna(text: str) -> str:
    start = text[:400]
    if len(start) > _SHORTEST and re.fullmatch(r"[A-Za-z*.-]+", start) and not looks_like_dna(start):
        return (
            f"{text[:30]!r} looks like protein; seqleak reads DNA and RNA. If another column has them, give --seq-col."
        )
    place, letter = next((match.start(), match[0]) for match in re.finditer(f"[^{_LETTERS}]", text))
    return (
        f"{letter!r} at position {place + 1:,} of {text[:30]!r} is not a nucleotide code. "
        "Correct it, or name the sequence column with --seq-col."
    )
