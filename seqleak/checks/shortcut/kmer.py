"""4-mer frequencies predict the label.

Fits one order-3 Markov chain per class, over all sequences of an item, and gives each test item the class that makes
it likeliest. The statistic is the test MCC. Word frequencies may be real biology, so this check only warns.

Why it matters: The rule ignores where any word lies. A model that scores near it has not shown that it reads motifs
or their arrangement.

What to do: Report the rule's score as a baseline. `seqleak negatives` draws negatives with the positives'
dinucleotides, which leaves this rule only what longer words add.
"""

from seqleak.checks._rules import Method, rule_finding
from seqleak.core import causes
from seqleak.core.findings import Finding, Levels
from seqleak.core.thresholds import MCC, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.rules.chains import fit_chains, screen_chains

SINCE = "v1.2.1"
CAUSE = causes.COMPOSITION
UNIT = MCC
THRESHOLDS = {"warn": 0.5, "fail": None, "auroc_max_minority": SHARE(0.2)}


def run(workspace: Workspace, levels: Levels) -> Finding:
    method = Method(
        "an order-3 Markov chain per class", fit_chains, screen=lambda train: screen_chains(workspace, train)
    )
    return rule_finding(workspace, levels, method)
