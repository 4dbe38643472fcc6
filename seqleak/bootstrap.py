"""The bootstrap plan that the position metrics share.

This module is public: every name in `__all__` stays importable from here in later releases.
"""

from seqleak.position.scoring.resample import Resample

__all__ = ["Resample"]
