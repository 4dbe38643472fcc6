"""What the smooth model sees of an item: its composition, its length, and the few positions that go with the label."""

from dataclasses import dataclass, replace

import numpy as np

from seqleak.dna.composition import count_per_sequence, word_codes
from seqleak.dna.sequences import batch_bounds
from seqleak.items.table import Items
from seqleak.stats.ratios import ratio_or_zero

WORDS = 4**4
BATCH_BASES = 1 << 20
MOST_SITES, SITE_Z, SITES_UP_TO = 64, 4.0, 2000  # sites are sought in sequences of one length up to that
COARSE_EMPHASIS = 16  # the few broad features are shrunk this much less than the many words


@dataclass(frozen=True)
class Features:
    items: Items
    sites: np.ndarray  # of the first sequence, each as position x 4 + base

    @classmethod
    def for_targets(
        cls, task_items: Items, numbers: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> "Features":
        plain = cls(task_items, np.zeros(0, int))
        if not task_items.width:
            return plain
        spans = task_items.spans(task_items.slots(numbers)[:, 0])
        if np.ptp(spans.lengths) or not 0 < spans.lengths[0] <= SITES_UP_TO:
            return plain
        letters = spans.read().codes.reshape(len(numbers), -1)
        centred = (weights[:, None] * (targets - np.average(targets, 0, weights))).astype(np.float32)
        strength = np.zeros((letters.shape[1], 4))
        for base in range(4):
            has = (letters == base).astype(np.float32)
            share = np.average(has, 0, weights.astype(np.float32))
            has -= has.mean(1, keepdims=True)  # or composition would make every position count
            spread = np.sqrt(np.outer((share * (1 - share)).clip(0.1), (centred**2).sum(0)))
            strength[:, base] = np.abs(ratio_or_zero(has.T @ centred, spread)).max(1)
        strongest = np.argsort(-strength.ravel().round(3), kind="stable")[:MOST_SITES]
        return replace(plain, sites=strongest[strength.ravel()[strongest] >= SITE_Z])

    def emphasis(self, count: int) -> np.ndarray:
        """Per feature, of which there are `count`."""
        return np.where(np.arange(count) < WORDS * bool(self.items.width), 1.0, COARSE_EMPHASIS)

    def __call__(self, numbers: np.ndarray) -> np.ndarray:
        if not self.items.width:
            return self._of_intervals(numbers)
        slots = self.items.slots(numbers)
        lengths = self.items.spans(slots.ravel()).lengths.reshape(slots.shape)
        batches = batch_bounds(lengths.sum(1) + WORDS, BATCH_BASES)
        return np.concatenate([self._of_sequences(slots[batch]) for batch in batches])

    def _of_intervals(self, numbers: np.ndarray) -> np.ndarray:
        if "chromosome" not in self.items.table:
            return np.zeros((len(numbers), 1))
        starts, ends = self.items.table.select("start", "end").take(numbers)
        return np.log1p((ends - starts).fill_null(0).to_numpy())[:, None]

    def _of_sequences(self, slots: np.ndarray) -> np.ndarray:
        """The words of an item's sequences are counted together."""
        sequences, (count, width) = self.items.spans(slots.ravel()).read(), slots.shape
        counts = count_per_sequence(sequences, word_codes(sequences, 4), WORDS + 1).reshape(count, width, -1).sum(1)
        total = counts[:, :WORDS].sum(1, keepdims=True)
        words = ratio_or_zero(counts[:, :WORDS], total)
        quads = words.reshape(count, 16, 16)
        pairs = (quads.sum(1) + quads.sum(2)) / 2
        bases = (pairs.reshape(count, 4, 4).sum(1) + pairs.reshape(count, 4, 4).sum(2)) / 2
        gc, lengths = bases[:, 1:3].sum(1, keepdims=True), sequences.lengths.reshape(count, width)
        ambiguous = ratio_or_zero(counts[:, WORDS:], total + counts[:, WORDS:])
        position, base = np.divmod(self.sites, 4)
        starts, there = sequences.starts[::width, None], position < lengths[:, :1]
        at_sites = there & (np.append(sequences.codes, 0)[(starts + position) * there] == base)
        coarse = [np.sqrt(pairs), bases, gc, (gc - 0.5) ** 2, ambiguous, np.log1p(lengths), at_sites]
        return np.hstack([np.sqrt(words), *coarse]).astype(np.float32)
