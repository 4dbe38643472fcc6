"""Which names stand for one chromosome."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl


def chromosome_name(names: "pl.Expr") -> "pl.Expr":
    """A key to compare chromosomes by: chr1, Chr1, 1 and 1.0 share one, as do UCSC's chrM and Ensembl's MT."""
    return names.str.to_lowercase().str.strip_prefix("chr").str.replace(r"^([0-9]+)\.0$", "${1}").replace("mt", "m")
