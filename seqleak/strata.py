"""Strata: sets of items at about the same position.

This module is public: every name in `__all__` stays importable from here in later releases.
"""

from seqleak.position.scoring.strata import make_strata, prognostic_strata

__all__ = ["make_strata", "prognostic_strata"]
