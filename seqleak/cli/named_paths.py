"""Arguments of the form [NAME=]PATH."""

import os

from seqleak.core.errors import InputError


def name_and_path(argument: str) -> tuple[str | None, str]:
    """A path may hold `=` itself, as in `task=H3/`, so one that exists is never taken apart."""
    name, equals, path = argument.partition("=")
    if not equals or os.path.exists(os.path.expanduser(argument)):
        return None, os.path.expanduser(argument)
    if not name or not path:
        raise InputError(f"{argument} needs a name before the = and a path after it.")
    return name, os.path.expanduser(path)
