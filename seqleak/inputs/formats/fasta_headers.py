"""The columns that the headers of FASTA and FASTQ records hold."""

import re

import polars as pl

from seqleak.inputs.names import KNOWN_COLUMNS, SPLIT_WORDS, columns_named, plain_name

LAST_FIELD = "after the last pipe"  # a column that no key can be mistaken for, as keys have no spaces
_BEFORE_KEY = r"(?:^|[\s|;,\[])"
_KEY = r"[A-Za-z_][A-Za-z0-9_.-]*"
_SPLIT_FIELD = rf"(?i)\|\s*({'|'.join(SPLIT_WORDS)})$"  # as in >name|1|training
MOST_KEYS = 64


def header_fields(headers: pl.Series) -> dict[str, pl.Expr]:
    """An expression on the column `header` for each field of headers like these."""
    header = pl.col("header").str.strip_chars()
    signs = _keys(headers)
    starts_with_key = "|".join([f"{_KEY}=", *(re.escape(key) + ":" for key, sign in signs.items() if sign != "=")])
    fields: dict[str, pl.Expr] = {
        "id": pl.when(~header.str.contains(f"^(?:{starts_with_key})")).then(header.str.extract(r"^(\S+)"))
    }
    for key, sign in signs.items():
        fields[key] = _value(header, key, sign, starts_with_key, r"[^\s|\]]*")
        whole = _value(header, key, sign, starts_with_key, r"[^|\[\]]*")
        if columns_named("label", [key]) and _are_names(headers, fields[key], whole):
            fields[key] = whole
    if "split" not in fields and headers.str.contains(_SPLIT_FIELD).all():
        fields["split"] = header.str.extract(_SPLIT_FIELD)
        header = header.str.replace(_SPLIT_FIELD, "")
    if headers.str.contains("|", literal=True).all():
        fields[LAST_FIELD] = header.str.replace(rf"(?:\s+{_KEY}=\S*)+$", "").str.extract(r"\|([^|=]*)$")
    return fields


def _keys(headers: pl.Series) -> dict[str, str]:
    """Each key, with the pattern of what stands between it and its value."""

    def found(text: pl.Series, sign: str) -> pl.Series:
        tokens = text.str.extract_all(f"{_BEFORE_KEY}{_KEY}{sign}").explode().drop_nulls()
        return tokens.str.strip_chars("=:|;,[ \t").alias("key")

    signs = dict.fromkeys(found(headers, "=").unique(maintain_order=True), "=")
    # A colon is also part of ids and of places such as chr1:5-9, so such a key must be in most headers,
    # and at their start it must be a name that we know.
    text = headers.str.replace_all(r":[0-9]+-[0-9]+", "")
    counts = dict(found(text, ":").value_counts().iter_rows())
    leading = set(text.str.extract(f"^({_KEY}):").drop_nulls())
    for key in found(text, ":").unique(maintain_order=True).head(100 * MOST_KEYS):
        if 2 * counts[key] > len(headers) and (key not in leading or plain_name(key) in KNOWN_COLUMNS):
            signs[key] = "(?:=|: ?)"
    keys = [key for key in signs if key not in ("header", "sequence", "quality")]
    return {key: signs[key] for key in keys[:MOST_KEYS]}


def _value(header: pl.Expr, key: str, sign: str, any_key: str, bare: str) -> pl.Expr:
    """The value in quotes, or up to the bracket that closes [key=value], or else what matches `bare`."""
    start = re.escape(key) + sign
    quoted = header.str.extract(f'{_BEFORE_KEY}{start}"([^"]*)"')
    value = pl.coalesce(
        header.str.extract(rf"\[{start}([^\]]*)\]"), header.str.extract(f"{_BEFORE_KEY}{start}({bare})")
    )
    return pl.coalesce(quoted, value.str.replace(rf"[\s;,]+(?:(?:{any_key}).*)?$", ""))


def _are_names(headers: pl.Series, first_word: pl.Expr, all_words: pl.Expr) -> bool:
    """Whether the words after a label's first belong to it, as in class=long ncRNA. A description hardly repeats."""
    values = headers.to_frame("header").select(first=first_word, all=all_words).filter(pl.col("first") != pl.col("all"))
    is_number = values["first"].cast(pl.Float64, strict=False).is_not_null()
    return not is_number.any() and 2 * values["all"].n_unique() <= len(values) > 0
