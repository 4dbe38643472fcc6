"""Find and remove the leaks in DNA sequence benchmarks.

The names and modules listed here are public, and keep working in later releases. All else is internal.
"""

from importlib import import_module
from typing import Any

__version__ = "0.6.0"

# The public names, by module. Each is loaded on first use, so that `seqleak --help` imports nothing heavy.
_EXPORTS = {
    "core.errors": "InputError RunError SeqleakError SplitRefused",
    "audit": "load_reference load_task run_audit",
    "cleaning.run": "clean split",
    "cleaning.in_memory": "groups",
    "cleaning.splitter": "FamilyKFold",
    "repair.run": "negatives",
    "baseline": "run_baseline",
    "impact": "run_impact",
    "position.evaluate": "evaluate",
    "position.sources": "row_zero",
    "report.render.position_table": "format_table",
    "features": "gene_features pair_features rule_score",
    "metrics": """Resample auprc auroc equalized_score explained_share gain_over_position make_strata position_model
        position_share position_share_bound within_auc""",
}
_PUBLIC = {name: module for module, names in _EXPORTS.items() for name in names.split()}
_PUBLIC_MODULES = ("audit", "bootstrap", "features", "metrics", "strata", "synthetic")
__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name in _PUBLIC_MODULES:
        return import_module(f"seqleak.{name}")
    if name not in _PUBLIC:
        raise AttributeError(f"module 'seqleak' has no attribute {name!r}")
    return getattr(import_module(f"seqleak.{_PUBLIC[name]}"), name)
