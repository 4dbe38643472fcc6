"""One task on an engine, and the recipes of its tables."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar

from seqleak.core.kinds import Criteria
from seqleak.core.settings import Settings, Switches
from seqleak.engine.engine import Engine
from seqleak.engine.steps import Steps
from seqleak.inputs import Task

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")
Recipe: TypeAlias = Callable[Concatenate["Workspace", Arguments], Result]


@dataclass(frozen=True, eq=False)
class Workspace:
    """What a recipe may depend on. It holds no data and does no work."""

    engine: Engine
    task: Task
    settings: Settings
    references: Mapping[str, Task] = field(default_factory=dict)
    criteria: Criteria = field(default_factory=Criteria)
    switches: Switches = field(default_factory=Switches)
    step: Steps = field(default_factory=Steps)
    identity: object = field(default_factory=object)  # under which its tables are cached

    def given(self, recipe: "Recipe[[], Result]", result: Result) -> "Workspace":
        """A workspace without tables, in which a recipe gives this result. That is how other items are examined."""
        derived = replace(self, identity=object())
        self.engine.cache.once((derived.identity, getattr(recipe, "__wrapped__")), lambda: result)  # noqa: B009
        return derived

    def forget(self) -> None:
        """Drop its tables from the cache."""
        self.engine.cache.forget(lambda key: key[0] is self.identity)


def table_by(*criteria: str) -> "Callable[[Recipe[Arguments, Result]], Recipe[Arguments, Result]]":
    """Make a recipe run once for each workspace, set of hashable arguments, and value of the named criteria.

    All other criteria are as the flags give them, so no threshold reaches a table that does not ask for it.
    """

    def cached(build: "Recipe[Arguments, Result]") -> "Recipe[Arguments, Result]":
        @functools.wraps(build)
        def get(workspace: Workspace, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            values: dict[str, Any] = {name: getattr(workspace.criteria, name) for name in criteria}

            def run() -> Result:
                with workspace.step(build.__name__.strip("_").replace("_", " ")):
                    seen = Criteria(**workspace.settings.given_criteria | values)
                    return build(replace(workspace, criteria=seen), *args, **kwargs)

            return workspace.engine.cache.once(
                (workspace.identity, build, *values.items(), *args, *kwargs.items()), run
            )

        return get

    return cached


def table(build: "Recipe[Arguments, Result]") -> "Recipe[Arguments, Result]":
    """`table_by` for a recipe that no criterion changes."""
    return table_by()(build)
