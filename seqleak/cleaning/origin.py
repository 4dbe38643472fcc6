"""What a task was made from, when another command has drafted it and hands it over to be split."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Document = dict[str, Any]  # the content of clean.json


@dataclass(frozen=True)
class Origin:
    paths: tuple[Path, ...] = ()  # the user's own inputs, which no output may replace
    # Tells the record, and the files in the draft folder, about those inputs. It runs before anything is put in place.
    amend: Callable[[Document, Path], Document] = lambda document, draft: document
    start: float = field(default_factory=time.perf_counter)
    has_modes: bool = True  # whether the command takes --mode; without it, --fractions asks for a new split
