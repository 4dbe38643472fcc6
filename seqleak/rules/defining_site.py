"""The site that nearly all of one class has, and how many of the other items lack it."""

from dataclasses import dataclass

import numpy as np

from seqleak.core.findings import PASS, SEVERITY, WARN, Levels, grade, mildest
from seqleak.engine.workspace import Workspace, table
from seqleak.items.regions import fixed_regions
from seqleak.items.table import items
from seqleak.rules.problems import Problem, problems
from seqleak.rules.sites import Site, SiteMatrix, class_groups, screen_sites
from seqleak.stats.chance import ALPHA, hypergeometric_p
from seqleak.stats.ratios import ratio_or_zero

SITE_MIN, MIN_ON_TEST = 0.95, 0.9  # the shares of a class that must have its site, on train and on test
WARN_AT, FAIL_AT = 0.05, 0.25  # shares of the other items that lack it
_MAX_CLASSES = 64
_MIN_CLASS_ITEMS = 10  # fewer items share some site by accident


@dataclass(frozen=True)
class DefiningSite:
    site: Site
    owner: str  # the class that has it
    train_share: float  # of that class
    test_share: float  # of that class
    lacking: int  # test items of the other classes
    others: int
    p: float
    status: str

    @property
    def value(self) -> float:
        return self.lacking / self.others if self.test_share >= MIN_ON_TEST else 0.0

    @property
    def gravity(self) -> tuple[int, float]:
        return SEVERITY[self.status], self.value


@table
def defining_sites(
    workspace: Workspace, site_min: float = SITE_MIN, warn: float | None = WARN_AT, fail: float | None = FAIL_AT
) -> dict[str | None, DefiningSite]:
    """Keyed by the label of each problem that has such a site."""
    levels = {"site_min": site_min, "warn": warn, "fail": fail}
    regions = fixed_regions(workspace)
    tried = problems(workspace, screen=lambda train: screen_sites(workspace, train, regions))
    return {problem.label: site for problem in tried if (site := _find(problem, levels))}


def _find(problem: Problem, levels: Levels) -> DefiningSite | None:
    workspace = problem.workspace
    matrix = SiteMatrix(problem, fixed_regions(workspace))
    classes, groups = class_groups(matrix.problem, _MAX_CLASSES)
    sizes = np.bincount(groups, minlength=len(classes) + 1)
    totals = np.append(problem.class_sizes[classes], len(problem.train) - problem.class_sizes[classes].sum())
    counts = matrix.counts(groups >= 0, groups, len(sizes))
    common = (counts >= (levels["site_min"] * sizes - 1e-9)[:, None]) & (sizes >= _MIN_CLASS_ITEMS)[:, None]
    owners, sites = np.nonzero(common[:-1])
    if not len(sites):
        return None
    weights = ratio_or_zero(totals, sizes)
    carriers = np.einsum("g,gs", weights, counts)
    elsewhere = (carriers[sites] - counts[owners, sites] * weights[owners]) / (totals.sum() - totals[owners])
    best = np.lexsort((-counts[owners, sites] / sizes[owners], elsewhere.round(9)))[0]
    owner, site = owners[best], matrix.site(sites[best])

    held = site.carried_by(workspace, problem.test[problem.scored])
    own = problem.test_truth == classes[owner]
    test_share = float(ratio_or_zero(held[own].sum(), own.sum()))
    lacking, others = int((~held & ~own).sum()), int((~own).sum())
    tries = 1 if problem.label is None else len(items(workspace).labels.classes)
    tries *= counts[:-1].size if problem.within_test else 1  # the site was chosen on the very items that test it
    p = min(1.0, tries * hypergeometric_p(int(held[own].sum()), int(held.sum()), int(own.sum()), len(held)))
    status = grade(lacking / others, levels)
    if test_share < MIN_ON_TEST or (workspace.settings.v2 and p >= ALPHA):
        status = PASS
    status = status if problem.binary else mildest(status, WARN)
    train_share = float(counts[owner, sites[best]]) / int(sizes[owner])
    return DefiningSite(site, problem.classes[classes[owner]], train_share, test_share, lacking, others, p, status)
