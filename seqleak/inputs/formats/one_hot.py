"""From one-hot arrays to sequences."""

import numpy as np
import polars as pl

from seqleak.core.errors import InputError

ALPHABET = "ACGT"


def checked_alphabet(alphabet: str | None) -> str:
    letters = (alphabet or ALPHABET).upper().replace(",", "")
    bases = sorted(letters.replace("U", "T"))
    if bases not in (list("ACGT"), list("ACGNT")):
        raise InputError(f"--alphabet needs A, C, G, T and perhaps N in the order of the channels, not {alphabet!r}.")
    return letters


def decoded(values: np.ndarray, alphabet: str) -> pl.Series:
    """From items x positions x channels. A position whose channels are all alike is N. Null if one is neither."""
    channels = [values[:, :, channel] for channel in range(len(alphabet))]
    letters = np.zeros(values.shape[:2], np.uint8)
    ones, filled, alike = np.zeros_like(letters), np.zeros_like(letters), np.ones(letters.shape, bool)
    for letter, channel in zip(alphabet.encode(), channels, strict=True):
        is_one = channel == 1
        letters += is_one * np.uint8(letter)
        ones += is_one
        filled += channel != 0
        alike &= channel == channels[0]
    letters[alike] = ord("N")
    sound = (alike | ((ones == 1) & (filled == 1))).all(axis=1)
    letters[~sound] = ord("N")
    return pl.Series(letters.view(f"S{values.shape[1]}").ravel()).cast(pl.String).set(pl.Series(~sound), None)
