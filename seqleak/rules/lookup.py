"""The answers of the nearest-training lookup for the items that rules are scored on."""

from typing import NamedTuple

import numpy as np

from seqleak.engine.workspace import Workspace
from seqleak.items.sample import rule_sample
from seqleak.links.crossings import Crossing
from seqleak.links.lookup import lookup


class LookupAnswers(NamedTuple):
    covered: np.ndarray  # whether the item has a labelled partner
    answer: np.ndarray  # the partners' majority class, or their mean value; meaningless where not covered
    similarity: np.ndarray


def sampled_lookup(workspace: Workspace, across: Crossing) -> LookupAnswers:
    sample = rule_sample(workspace)
    rows = sample.rows_of(lookup(workspace, across).answers)
    covered, answer, similarity = (
        np.bincount(rows["item"], weights, len(sample)) for weights in (None, rows["answer"], rows["similarity"])
    )
    return LookupAnswers(covered > 0, answer.astype(np.int32 if sample.labels.values is None else float), similarity)
