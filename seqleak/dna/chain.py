"""Chains of seeds along two long sequences. They cut one long alignment into many short ones, to be made together."""

from seqleak.dna.align import WIDE

WORD = 12
# How far from the last seed's diagonal the next may lie, and over how many bases it is sought there. The nearest
# come first, as a tandem repeat has the same words on many diagonals.
_SEARCHES = ((0, 96), (6, 96), (WIDE.band, 512))


def chain_seeds(query: bytes, target: bytes, step: int) -> list[tuple[int, int]]:
    """From (0, 0), the ends of shared words at every `step` bases or a little more, until one is missing."""
    chain = [(0, 0)]
    while seed := _next_seed(query, target, chain[-1][0] + step, chain[-1][1] + step):
        chain.append(seed)
    return chain


def _next_seed(query: bytes, target: bytes, ours: int, theirs: int) -> tuple[int, int] | None:
    for slack, reach in _SEARCHES:
        for shift in range(0, min(reach, len(query) - ours - WORD), 3):
            word, expected = query[ours + shift : ours + shift + WORD], theirs + shift
            if (found := target.find(word, expected - slack, expected + slack + WORD)) >= 0:
                return ours + shift + WORD, found + WORD
    return None
