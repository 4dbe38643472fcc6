"""From tallies to results: a plain metric, a gain, and the position share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from seqleak.position.scoring.ranks import Ranks, rank
from seqleak.position.scoring.sample import Census, Sample
from seqleak.position.scoring.tallies import Tally, wins
from seqleak.stats.draws import percentile_interval
from seqleak.stats.ratios import ratio_or_nan

MARGIN = 0.02  # a share is reported only for an AUROC that is further than this above chance
MAX_AT_CHANCE = 0.025  # of the replicates, for a share to have an interval
WILCOXON_GENOMES = 6


@dataclass(frozen=True, eq=False, repr=False)
class Metric:
    """An estimate, its bootstrap interval (NaN without one), its value in each genome, and details."""

    estimate: float
    ci: tuple[float, float]
    per_group: pl.DataFrame
    info: dict[str, Any]

    def __float__(self) -> float:
        return self.estimate

    def __repr__(self) -> str:
        return with_interval(self.estimate, *self.ci)


def with_interval(estimate: float, low: float | None, high: float | None, style: str = "z.3f") -> str:
    if low is None or high is None or np.isnan(low):
        return f"{estimate:{style}}"
    return f"{estimate:{style}} [{low:{style}}, {high:{style}}]"


def result(census: Census, values: np.ndarray, per_group: np.ndarray, **info: Any) -> Metric:
    """`values` holds the estimate, then its replicates."""
    groups = pl.DataFrame({"group": census.names, "n": census.sizes, "n_pos": census.positives, "value": per_group})
    return Metric(
        float(values[0]),
        percentile_interval(values[1:], census.level),
        groups.with_columns(pl.col("value").fill_nan(None)),
        {"n_items": len(census), "n_dropped": census.dropped, "n_valid_groups": int(np.isfinite(per_group).sum())}
        | info,
    )


def summary(census: Census, tally: Tally, aggregate: str | None = None) -> Metric:
    return result(census, tally.values(census, aggregate), tally.per_group)


def gain(census: Census, position: Tally, with_model: Tally, aggregate: str | None = None) -> Metric:
    from scipy.stats import wilcoxon

    difference = with_model.minus(position)
    changes = difference.per_group[np.isfinite(difference.per_group)]
    p_value = np.nan
    if len(changes) >= WILCOXON_GENOMES:
        p_value = float(wilcoxon(changes).pvalue) if changes.any() else 1.0
    return result(
        census,
        difference.values(census, aggregate),
        difference.per_group,
        p_wilcoxon=p_value,
        groups_improved=int((changes > 0).sum()),
        position=float(position.values(census, aggregate)[0]),
        position_plus_model=float(with_model.values(census, aggregate)[0]),
    )


def held_fixed(sample: Sample, in_strata: Ranks, fold: np.ndarray | None = None) -> tuple[Tally, Tally]:
    """The two AUROCs without position: within strata, and of the equalized score."""
    return wins(sample, in_strata), wins(sample, rank(sample, in_strata.percentile, fold))


def share_bounds(census: Census, raw: Tally, within: Tally, equalized: Tally) -> Metric:
    """The lower bound as the estimate, and the upper bound in `info`."""
    aurocs = np.array([tally.values(census) for tally in (raw, within, equalized)])
    shares = np.array([lost_share(aurocs[0], without) for without in aurocs[1:]])
    (lower, flags), (upper, _) = (reportable(aurocs[0], bound) for bound in (shares.min(axis=0), shares.max(axis=0)))
    flags += ["clipped_low"] * bool(lower[0] < 0) + ["clipped_high"] * bool(lower[0] > 1)
    upper_low, upper_high = percentile_interval(upper[1:].clip(0, 1), census.level)
    per_group = np.minimum(*(lost_share(raw.per_group, tally.per_group) for tally in (within, equalized)))
    return result(
        census,
        lower.clip(0, 1),
        np.where(raw.per_group > 0.5 + MARGIN, per_group.clip(0, 1), np.nan),
        share_upper=float(upper[0].clip(0, 1)),
        share_upper_lo=upper_low,
        share_upper_hi=upper_high,
        flags=",".join(flags),
        **dict(zip(("raw", "within", "auroc_eq"), aurocs[:, 0].tolist(), strict=True)),
        **dict(zip(("share_within", "share_equalized"), shares[:, 0].tolist(), strict=True)),
    )


def lost_share(raw: np.ndarray, without: np.ndarray) -> np.ndarray:
    """The share of the AUROC above chance that is gone without position; NaN where there is none to lose."""
    return 1 - ratio_or_nan(without - 0.5, np.maximum(raw - 0.5, 0))


def reportable(raw: np.ndarray, share: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """As much of a share and its replicates as means something, and the flag that says why the rest is gone."""
    if not raw[0] > 0.5 + MARGIN:
        return np.array([np.nan]), ["raw_near_chance"]
    if np.isnan(share[0]):
        return share[:1], ["no_pairs_in_strata"]
    if (raw[1:] <= 0.5).sum() > MAX_AT_CHANCE * len(raw[1:]):
        return share[:1], ["ci_unbounded"]
    return share, []
