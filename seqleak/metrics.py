"""Metrics that hold gene position fixed. docs/position.md defines them.

This module is public: every name in `__all__` stays importable from here in later releases.
"""

from seqleak.position.model.fit import position_model
from seqleak.position.scoring.metrics import (
    auprc,
    auroc,
    concordance,
    equalized_score,
    explained_share,
    gain_over_position,
    position_share,
    position_share_bound,
    within_auc,
    within_auc_ovr,
)
from seqleak.position.scoring.resample import Resample
from seqleak.position.scoring.strata import make_strata

__all__ = [
    "Resample",
    "auprc",
    "auroc",
    "concordance",
    "equalized_score",
    "explained_share",
    "gain_over_position",
    "make_strata",
    "position_model",
    "position_share",
    "position_share_bound",
    "within_auc",
    "within_auc_ovr",
]
