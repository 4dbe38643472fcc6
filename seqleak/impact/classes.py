"""Which of the task's classes a model means by a name or by the number of an output."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from seqleak.core.errors import InputError
from seqleak.impact.audited import AuditedTest, label_key
from seqleak.impact.originals import Originals
from seqleak.inputs.labels.polarity import more_positive, polarity
from seqleak.inputs.names import listed

OUTPUT_NAME = re.compile(r"(?i)label_([0-9]+)")  # what Hugging Face calls an output that has no name


@dataclass(frozen=True)
class Match:
    numbers: dict[str, int]  # from the model's spelling to the number of the class
    is_assumed: bool = False  # whether it rests on an order that nothing states

    def notes(self, classes: Sequence[str]) -> tuple[str, ...]:
        named = {spelling: classes[number] for spelling, number in self.numbers.items()}
        changed = [f"{said} as {name!r}" for said, name in named.items() if label_key(said) != label_key(name)]
        return (f"Classes were read thus: {listed(changed)}.",) if changed else ()


@dataclass(frozen=True)
class Classes:
    test: AuditedTest
    originals: Originals
    given: tuple[str, ...] = ()  # --classes

    def __post_init__(self) -> None:
        count = len(self.test.classes)
        if self.given and not len(self.given) == len(set(map(label_key, self.given))) == count:
            raise InputError(f"--classes needs one name for each of the task's classes: {listed(self.test.classes)}.")

    def match(self, spellings: Sequence[str], are_numbered: bool = False) -> Match | None:
        """None unless all are classes. `are_numbered` says that 0 may be the first output, as it is in prob_0."""
        names = [OUTPUT_NAME.fullmatch(spelling) for spelling in spellings]
        keys = [label_key(name[1] if name else spelling) for name, spelling in zip(names, spellings, strict=True)]
        by_name = _look_up(spellings, list(map(label_key, spellings)), self.test.class_numbers)
        if by_name and (not self.given or any(names)):
            return Match(by_name)
        by_value = _look_up(spellings, keys, self.test.class_numbers)
        outputs = self._stated_order or dict(enumerate(range(len(self.test.classes))))
        by_output = _look_up(spellings, keys, {label_key(output): number for output, number in outputs.items()})
        if by_output and (self._stated_order or all(names) or are_numbered):
            is_stated = bool(self._stated_order) or (self._are_numbers and by_value in (None, by_output))
            return Match(by_output, is_assumed=not is_stated)
        numbers = by_value or _look_up(spellings, keys, self._aliases) or self._by_polarity(spellings)
        return Match(numbers) if numbers else None

    def in_order(self, count: int) -> dict[int, int] | None:
        """From each of a model's outputs without names to its class, if so many fit the task."""
        if count == len(self._stated_names):
            return self._stated_order
        if count == len(self.test.classes):
            return dict(enumerate(range(count)))
        # Classes that are positions in a row of indicators lack those that no item has.
        positions = {int(name): number for number, name in enumerate(self.test.classes) if name.isdecimal()}
        are_positions = self.test.kind == "multilabel" and len(positions) == len(self.test.classes)
        return positions if are_positions and max(positions) < count else None

    def positive(self, named: str | None) -> int:
        """The class that a single score stands for."""
        if named is not None:
            numbers = self.test.class_numbers if label_key(named) in self.test.class_numbers else self._aliases
            if len(self.test.classes) != 2 or label_key(named) not in numbers:
                classes = listed(self.test.classes)
                raise InputError(f"--positive names one class of two, but the task's classes are: {classes}.")
            return numbers[label_key(named)]
        candidates = {self._likely_positive}
        if self.given:
            candidates = {self._stated_order[1]}
        elif (stated := _more_positive(self._stated_names)) is not None:
            candidates.add(self._stated_order.get(stated))
        if len(candidates) > 1 or (number := candidates.pop()) is None:
            names = self._stated_names or self.test.classes
            raise InputError(f"It has one score per item. Say with --positive which of {listed(names)} scores high.")
        return number

    @cached_property
    def _are_numbers(self) -> bool:
        return not pl.Series(list(self.test.class_numbers)).cast(pl.Float64, strict=False).null_count()

    @cached_property
    def _likely_positive(self) -> int | None:
        keys = list(self.test.class_numbers)
        return int(float(keys[1]) > float(keys[0])) if self._are_numbers else _more_positive(keys)

    @cached_property
    def _stated_names(self) -> Sequence[str]:
        """The classes in the order of a model's outputs, from the flag or else from the task's files."""
        columns = self.originals.column_names("label")
        has_column_per_class = sorted(map(label_key, columns)) == sorted(self.test.class_numbers)
        return self.given or (columns if has_column_per_class else self.originals.class_names)

    @cached_property
    def _stated_order(self) -> dict[int, int]:
        """From each output to its class. A stated name is a class, another name for one, or stands for its position."""
        keys, own = list(map(label_key, self._stated_names)), self.test.class_numbers
        declared = {label_key(name): own.get(label_key(i)) for i, name in enumerate(self.originals.class_names)}
        for numbers in (own, declared) if self.given else (declared, own):
            order = {output: number for output, key in enumerate(keys) if (number := numbers.get(key)) is not None}
            if len(order) == len(own):
                return order
        return dict(enumerate(range(len(self.given))))

    @cached_property
    def _aliases(self) -> dict[str, int]:
        return {label_key(self._stated_names[output]): number for output, number in self._stated_order.items()}

    def _by_polarity(self, spellings: Sequence[str]) -> dict[str, int] | None:
        """Words such as POSITIVE and NEGATIVE, for a task of two classes that are named otherwise."""
        signs = [polarity(label_key(spelling)) for spelling in spellings]
        if len(self.test.classes) != 2 or self.test.kind != "classification" or self._likely_positive is None:
            return None
        if len(signs) == 2 and signs.count(0) == 1:  # enhancer and non_enhancer
            signs = [sign or -sum(signs) for sign in signs]
        if 0 in signs or len(set(signs)) < len(signs):
            return None
        positive = self.positive(None)
        return {
            spelling: positive if sign > 0 else 1 - positive for spelling, sign in zip(spellings, signs, strict=True)
        }


def _look_up(spellings: Sequence[str], keys: Sequence[str], numbers: dict[str, int]) -> dict[str, int] | None:
    if not all(key in numbers for key in keys):
        return None
    return {spelling: numbers[key] for spelling, key in zip(spellings, keys, strict=True)}


def _more_positive(names: Sequence[str]) -> int | None:
    return more_positive(list(map(label_key, names)))
