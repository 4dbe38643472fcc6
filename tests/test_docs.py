"""The commands of the manual: all are parsed, and those that need no outside data are run."""

import re
import shlex
import shutil

import click
import pytest
from click.testing import CliRunner
from helpers import DATA, ROOT, needs_data

from seqleak.cli import COMMANDS, seqleak
from seqleak.cli.help import COMMON, SUBJECT_OF

PAGES = {str(path.relative_to(ROOT)): path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))}
COMMAND = re.compile(r"^(?:\$ | {4})?seqleak ((?:.*\\\n)*.*)$|^\| `seqleak ([a-z-]+ [^`]*--[^`]+)`", re.MULTILINE)


def commands(text):
    """The words of each, without comments and redirections, and where it ends in the text."""
    for match in COMMAND.finditer(text):
        if (line := match[1] or match[2]).split()[0] in COMMANDS:
            line = re.sub(r" +(>>?|<) [\w./]+$", "", line.replace("\\\n", " "))
            yield shlex.split(line, comments=True), match.end()


def run(words):
    result = CliRunner().invoke(seqleak, words, standalone_mode=False, catch_exceptions=False)
    assert not result.return_value, result.output
    return result.output


@pytest.mark.parametrize("page", PAGES)
def test_every_command_has_only_flags_that_exist(page):
    for (name, *words), _ in commands(PAGES[page].read_text()):
        command = seqleak.get_command(None, name)
        command.make_parser(click.Context(command, **command.context_settings)).parse_args(words)


@pytest.mark.parametrize("page", [page for page, path in PAGES.items() if "examples/tiny" in path.read_text()])
def test_commands_on_the_examples_run(page, tmp_path, monkeypatch):
    """A command runs if its input is one of the examples, or something that an earlier command has written."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for words, _ in commands(PAGES[page].read_text()):
        if words[0] == "explain" or (len(words) > 1 and (tmp_path / words[1]).exists()):
            run(words)


@needs_data
@pytest.mark.slow
def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch):
    text = PAGES["docs/tutorial.md"].read_text()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ienhancer").mkdir()
    for source, copy in re.findall(r'^cp "\$from/(\S+)" +(\S+)$', text, re.MULTILINE):
        shutil.copy(DATA / "ienhancer" / source, copy)
    for words, end in commands(text):
        if text[:end].rpartition("\n")[2].startswith("$"):
            printed, shown = " ".join(run(words).split()), re.split(r"\n\$ |\n```", text[end:])[0]
            for line in shown.splitlines():
                assert " ".join(line.removesuffix("...").split()) in printed


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], anchor


@pytest.mark.parametrize("name", ["audit", "clean", "split", "negatives", "suite"])
def test_help_begins_with_an_example_and_a_few_common_options(name):
    opening, common = run([name, "--help"]).split(f"{COMMON}:")
    assert f"  seqleak {name} " in opening
    assert 2 < len(re.findall(r"^  -", common.split("\n\n")[0], re.MULTILINE)) <= 12


def test_every_subject_of_the_help_has_flags_that_exist():
    flags = {option.opts[0] for name in COMMANDS for option in seqleak.get_command(None, name).params}
    assert set(SUBJECT_OF) <= flags
