"""What programs may rely on. After adding to it, run `python tests/release/surface.py`: it only ever adds pins."""

import dataclasses
import inspect
import json
from importlib import import_module
from pathlib import Path

PINS = Path(__file__).with_name("pins.json")
RELEASED_RULE_SETS = ("v1.2.1", "v2.0", "v3.0")  # a rule set is frozen by naming it here when it is released
MODULES = ("", ".audit", ".bootstrap", ".features", ".metrics", ".strata", ".synthetic")


def described(parameter):
    star = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
    return star + parameter.name + ("" if parameter.default is parameter.empty else f"={parameter.default!r}")


def signature(value):
    """Each parameter with its default, and its position unless it is keyword-only."""
    if isinstance(value, type) and issubclass(value, Exception):
        return [base.__name__ for base in value.__mro__[1:-2]]
    parameters = enumerate(inspect.signature(value).parameters.values())
    return [f"{place}: {described(p)}" if p.kind <= p.VAR_POSITIONAL else described(p) for place, p in parameters]


def flags(command):
    """Each flag, and each of its choices."""
    options = [(option, flag) for option in command.params for flag in option.opts if flag.startswith("--")]
    return [f"{flag} {choice}".strip() for option, flag in options for choice in getattr(option.type, "choices", [""])]


def defaults(kind):
    """The default rule set is promised to be the newest, whatever that is called, and the default links all kinds."""
    from seqleak.cleaning.plan import LINKS
    from seqleak.core.settings import RULE_SETS

    fields = [field for field in dataclasses.fields(kind) if field.default is not dataclasses.MISSING]
    newest = {f"rules={RULE_SETS[-1]!r}": "rules=the newest", f"links={LINKS!r}": "links=all"}
    return [newest.get(pin := f"{field.name}={field.default!r}", pin) for field in fields]


def surface():
    from seqleak.checks import rule_set
    from seqleak.cleaning.plan import Plan
    from seqleak.cli import COMMANDS, seqleak
    from seqleak.core.settings import Settings

    modules = [import_module(f"seqleak{name}") for name in MODULES]
    return {
        "python": {f"{m.__name__}.{name}": signature(getattr(m, name)) for m in modules for name in m.__all__},
        "keywords": {"audit": defaults(Settings), "clean": defaults(Plan)},
        "flags": {name: flags(seqleak.get_command(None, name)) for name in COMMANDS},
        "rules": {
            name: {id: dict(check.thresholds) for id, check in rule_set(name).items()} for name in RELEASED_RULE_SETS
        },
    }


if __name__ == "__main__":
    pins = json.loads(PINS.read_text()) if PINS.exists() else {}
    for section, entries in surface().items():
        for name, entry in entries.items():
            pinned = pins.setdefault(section, {}).setdefault(name, entry)
            if section != "rules":
                pinned += [part for part in entry if part not in pinned]
    sections = (
        f' "{section}": {{\n' + ",\n".join(f'  "{name}": {json.dumps(entry)}' for name, entry in entries.items())
        for section, entries in pins.items()
    )
    PINS.write_text("{\n" + "\n },\n".join(sections) + "\n }\n}\n")
