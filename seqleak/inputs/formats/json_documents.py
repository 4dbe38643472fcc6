"""A table in one JSON document: an array of objects, or an object of columns or of splits. It is held in memory."""

import json
import re
from typing import Any

from seqleak.core.errors import InputError
from seqleak.inputs.files import BLOCK, InputPath, open_text
from seqleak.inputs.names import SPLIT_WORDS

Rows = list[dict[str, Any]]


def document_rows(path: InputPath) -> Rows | None:
    """The rows, unless the file is JSON Lines."""
    with open_text(path) as file:
        start = file.read(BLOCK).lstrip()
        if not start.startswith(("[", "{")) or re.match(r"\{[^\n]*\}[ \t]*\n\s*\S", start):
            return None
        text = start + file.read()
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return None
        raise InputError(f"{path}, line {error.lineno:,}: this is not valid JSON ({error.msg}).") from None
    if isinstance(document, dict) and not all(isinstance(value, list | dict) for value in document.values()):
        tables = [value for value in document.values() if isinstance(value, list) and _are_objects(value)]
        if len(tables) == 1:  # the rows beside a title or a version
            return tables[0]
        if not any(isinstance(value, list) and len(value) > 1 and _are_long(value) for value in document.values()):
            return [document]
    return _rows(path, document)


def _are_objects(values: list[Any]) -> bool:
    return bool(values) and all(isinstance(value, dict) for value in values)


def _are_long(values: list[Any]) -> bool:
    """Longer than the k-mers that one sequence may be listed as."""
    return isinstance(values[0], str) and len(values[0]) > 12


def _rows(path: InputPath, document: Any) -> Rows:
    if isinstance(document, list):
        if all(isinstance(value, str) for value in document):
            return [{"sequence": value} for value in document]
        if _are_objects(document):
            return document
    elif isinstance(document, dict) and all(isinstance(value, list | dict) for value in document.values()):
        if all(key.lower() in SPLIT_WORDS for key in document):
            return [row | {"split": key} for key, part in document.items() for row in _rows(path, part)]
        if {"columns", "data"} <= set(document):  # pandas, orient="split"
            return [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
        values = list(document.values())
        rows = values[0] if len(values) == 1 else document.get("data")
        if isinstance(rows, list) and _are_objects(rows):
            return rows
        if _are_objects(values) and all(value.keys() == values[0].keys() for value in values):
            if not all(key.isdigit() for key in values[0]):  # an object for each id
                return [{"id": key} | row for key, row in document.items()]
            return [{name: cells[key] for name, cells in document.items()} for key in values[0]]  # pandas' default
        if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    raise InputError(f"{path} is JSON, but neither an array of objects nor an object of equally long columns.")
