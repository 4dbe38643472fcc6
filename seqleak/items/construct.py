"""Whether a task is a library of variants, such as a mutational scan."""

from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from seqleak.core.causes import ONE_CONSTRUCT
from seqleak.core.findings import PASS, Finding
from seqleak.engine.workspace import Workspace, table
from seqleak.items.sample import rule_sample

SAMPLED, CENTRES = 100, 5
LONGEST = 20_000  # bases; no construct is longer, and the comparison is quadratic
IDENTITY = 0.75  # by edit distance, at which unrelated sequences have about 0.5
NEARLY_ALL = 0.9


@table
def is_one_construct(workspace: Workspace) -> bool:
    """Whether nearly all items resemble one of them from end to end. Tiles, each like its neighbours only, do not."""
    sample = rule_sample(workspace)
    if sample.of.width != 1:
        return False
    _, distinct = np.unique(sample.key, return_index=True)  # keys are hashes, so their order is a random one
    spans = sample.spans[0][np.sort(distinct[:SAMPLED])]
    if len(spans) < 4 * CENTRES or spans.lengths.max() > LONGEST:
        return False
    read = spans.read()
    sequences = sorted(part.tobytes() for part in np.split(read.codes, read.offsets[1:-1]))
    sequences = [plain for sequence in sequences if (plain := sequence.translate(None, bytes(range(4, 256))))]
    centres = sequences[:: -(-len(spans) // CENTRES)]
    alike = cdist(centres, sequences, scorer=Levenshtein.normalized_similarity, score_cutoff=IDENTITY) > 0
    return bool(alike.sum(axis=1).max(initial=0) >= NEARLY_ALL * len(spans))


def explained_by_construct(workspace: Workspace, finding: Finding) -> Finding:
    return replace(finding, cause=ONE_CONSTRUCT) if finding.status != PASS and is_one_construct(workspace) else finding
