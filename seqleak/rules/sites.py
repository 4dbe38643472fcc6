"""Sites: a word of one to three bases at one place in the item."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from seqleak.dna.sequences import encode
from seqleak.engine.workspace import Workspace
from seqleak.items.reading import BATCH_BASES
from seqleak.items.regions import NO_BASE, Region
from seqleak.items.sample import rule_sample
from seqleak.rules import screens
from seqleak.rules.problems import Problem

WORDS = ["".join(word) for k in (1, 2, 3) for word in product("ACGT", repeat=k)]
_SAMPLE_ITEMS, _SAMPLE_BASES = 20_000, 16_000_000

# Three letters are one number in base 5, so the triples that begin with a word are a range of numbers.
_TRIPLES = 5**3
_LOWEST = np.array([int(word.translate(str.maketrans("ACGT", "0123")).ljust(3, "0"), 5) for word in WORDS], np.uint8)
_SPAN = np.array([5 ** (3 - len(word)) for word in WORDS], np.uint8)
_BEGINS_WITH = (np.arange(_TRIPLES, dtype=np.uint8)[:, None] - _LOWEST < _SPAN).astype(np.float32)


@dataclass(frozen=True)
class Site:
    word: str
    region: Region

    def carried_by(self, workspace: Workspace, numbers: np.ndarray) -> np.ndarray:
        return (self.region.read(rule_sample(workspace), numbers) == encode(self.word.encode())).all(1)

    def describe(self, workspace: Workspace) -> str:
        return f"{self.word} at {self.region.describe(workspace.task.elements)}"

    def evidence(self, workspace: Workspace) -> dict[str, Any]:
        where = self.region
        element = workspace.task.elements[where.element]
        return {"k": len(self.word), "kmer": self.word, "pos": where.offset, "origin": where.origin, "element": element}


class SiteMatrix:
    """Every site of some regions, in a bounded sample of the training items. Sites count by place, then word."""

    def __init__(self, problem: Problem, regions: list[Region]) -> None:
        self.regions = regions
        self.problem = problem.sample(min(_SAMPLE_ITEMS, _SAMPLE_BASES // sum(part.width for part in regions)))
        blocks = []
        for region in regions:
            bases = region.read(rule_sample(problem.workspace), self.problem.train).T
            bases = np.pad(np.ascontiguousarray(bases), ((0, 2), (0, 0)), constant_values=NO_BASE)
            blocks.append(bases[:-2] * 25 + bases[1:-1] * 5 + bases[2:])
        self._triples = np.concatenate(blocks)  # places by items

    def counts(self, some: np.ndarray, groups: np.ndarray, size: int) -> np.ndarray:
        """Groups by sites: how many of the chosen items hold the site. `groups` has an entry for every item."""
        chosen = np.flatnonzero(some)
        step = max(1, BATCH_BASES // 4 // max(len(chosen), size * _TRIPLES))
        cells = (groups[chosen].astype(np.intp) * step + np.arange(step)[:, None]) * _TRIPLES
        counts = np.empty((size, len(self._triples), len(WORDS)), np.float32)
        for first in range(0, len(self._triples), step):
            block = self._triples[first : first + step].take(chosen, axis=1)
            triples = np.bincount((cells[: len(block)] + block).ravel(), minlength=size * step * _TRIPLES)
            triples = triples.reshape(size, step, _TRIPLES)[:, : len(block)]
            counts[:, first : first + step] = triples.astype(np.float32) @ _BEGINS_WITH
        return counts.reshape(size, -1)

    def held(self, sites: np.ndarray) -> np.ndarray:
        """Sites by items: whether the item holds the site."""
        places, words = np.divmod(sites, len(WORDS))
        return self._triples[places] - _LOWEST[words, None] < _SPAN[words, None]

    def site(self, number: int) -> Site:
        place, word = divmod(int(number), len(WORDS))
        for region in self.regions:
            if place < region.width:
                break
            place -= region.width
        return Site(WORDS[word], region.part(place, len(WORDS[word])))


def screen_sites(workspace: Workspace, train: np.ndarray, regions: list[Region]) -> np.ndarray:
    """By single bases: a label that goes with a word goes with its letters too."""
    numbers = train[: min(screens.ITEMS, _SAMPLE_BASES // 2 // sum(region.width for region in regions))]
    bases = np.hstack([region.read(rule_sample(workspace), numbers) for region in regions])
    return screens.by_best_flag(workspace, numbers, np.hstack([bases == base for base in range(NO_BASE)]))


def class_groups(problem: Problem, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest classes, and each training item's index among them; one past the last for any other class."""
    largest = problem.largest_classes(count)
    index = np.full(len(problem.classes), len(largest))
    index[largest] = np.arange(len(largest))
    return largest, index[problem.truth]
