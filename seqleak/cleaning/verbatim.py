"""Rows that stay in their format keep their text. Only a new split, and a label from a file's name, are edited in."""

import json
import re

import polars as pl

from seqleak.inputs.cells import as_text


def delimited_lines(
    lines: pl.Series, old: pl.DataFrame, new: pl.DataFrame, split: str | None, separator: str
) -> pl.Series:
    """`new` has the columns of `old`, perhaps renamed, and then those to add. Null where a line cannot be edited."""
    if split is not None:
        position = old.get_column_index(split)
        lines = _with_cell(lines, old[:, :position], old[split], new.to_series(position))
    for added in new.get_columns()[old.width :]:
        quoted = '"' + added.str.replace_all('"', '""', literal=True) + '"'
        lines = lines + separator + quoted.zip_with(added.str.contains(f'["\r\n{separator}]'), added).fill_null("")
    return lines


def _with_cell(lines: pl.Series, cells_before: pl.DataFrame, old: pl.Series, new: pl.Series) -> pl.Series:
    """However a line is quoted and spaced, a word is in it as often as in its cells, which tells the one to replace."""
    words = as_text(old).fill_null("")
    changed = words != as_text(new).fill_null("")
    for word in words.filter(changed).unique():
        rows = (changed & (words == word)).arg_true()
        some, replacement = lines.gather(rows), new[rows[0]]
        if not re.fullmatch(r"[\w.-]+", word):
            edited = some.clear(len(some))
        elif some.str.count_matches(word, literal=True).max() == 1:
            edited = some.str.replace(word, replacement, literal=True)
        else:
            earlier = (pl.lit(cells.gather(rows).str.count_matches(word, literal=True)) for cells in cells_before)
            count, pieces = pl.sum_horizontal(pl.lit(1), *earlier), pl.lit(some.str.split(word)).list
            before, after = pieces.head(count).list.join(word), pieces.slice(count).list.join(word)
            edited = pl.select(before + replacement + after).to_series()
        lines = lines.clone().scatter(rows, edited)
    return lines


def vcf_lines(lines: pl.Series, new: pl.DataFrame, split: str | None) -> pl.Series:
    """A split that is a key of INFO gets its new value. A fixed field stays as it is."""
    if split is None:
        return lines
    value = rf"^((?:[^\t]*\t){{7}}(?:[^\t]*;)?{pl.escape_regex(split)}=)[^;\t]*"
    return pl.select(pl.lit(lines).str.replace(value, "${1}" + pl.lit(new[split].fill_null(".")))).to_series()


def json_lines(lines: pl.Series, old: pl.DataFrame, new: pl.DataFrame, split: str | None) -> pl.Series:
    """As `delimited_lines`, for one object on each line."""
    renames = {was: name for was, name in zip(old.columns, new.columns, strict=False) if was != name}
    if renames:
        lines = pl.Series([line and _renamed(line, renames) for line in lines], dtype=pl.String)
    if split is not None:
        lines = _with_member(lines, old[split], new[renames.get(split, split)])
    for added in new.get_columns()[old.width :]:
        member = added.to_frame().to_struct().struct.json_encode().str.slice(1)
        lines = lines.str.strip_chars_end().str.head(-1) + "," + member
    return lines


def _with_member(lines: pl.Series, old: pl.Series, new: pl.Series) -> pl.Series:
    if new.equals(old):
        return lines
    key = rf"[{{,]\s*{pl.escape_regex(json.dumps(new.name))}\s*:\s*"
    edited = lines.str.replace(rf'({key})(?:"(?:[^"\\]|\\.)*"|[^,}}\s]+)', f'${{1}}"{new[0]}"')
    # The key may be missing or escaped, or recur in a nested object.
    unclear = ((lines.str.count_matches(key) != 1) | (old.is_null() & lines.is_not_null())).arg_true()
    rewritten = [json.dumps(json.loads(lines[row]) | {new.name: new[row]}, ensure_ascii=False) for row in unclear]
    return edited.scatter(unclear, rewritten) if rewritten else edited


def _renamed(line: str, renames: dict[str, str]) -> str:
    return json.dumps({renames.get(key, key): value for key, value in json.loads(line).items()}, ensure_ascii=False)
