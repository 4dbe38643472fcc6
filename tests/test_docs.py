"""The commands of the manual: all are parsed, and those that need no outside data are run."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from helpers import DATA, ROOT, needs_data

from seqleak.cli import COMMANDS, seqleak
from seqleak.cli.help import COMMON, SUBJECT_OF

PAGES = {str(path.relative_to(ROOT)): path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))}
COMMAND = re.compile(r"^(?:\$ | {4})?seqleak ((?:.*\\\n)*.*)$|^\| `seqleak ([a-z-]+ [^`]*--[^`]+)`", re.MULTILINE)
BLOCK = re.compile(r"^```(sh|console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
OWN_DATA = re.compile(r"examples/tiny|seqleak\.synthetic")
READERS_DATA = re.compile(r"my_task/|\(sequences,")
SLOW_PAGES = ("audit", "impact", "migrating", "reports")  # each has whole audits, like those of the guides


def commands(text):
    """The words of each, without comments, and where it ends in the text."""
    for match in COMMAND.finditer(text):
        if (line := match[1] or match[2]).split()[0] in COMMANDS:
            yield shlex.split(line.replace("\\\n", " "), comments=True), match.end()


def run(words):
    *before, sign, file = ["", *words]
    given = Path(file).read_text() if sign == "<" else None
    words = before[1:] if sign in ("<", ">", ">>") else words
    result = CliRunner().invoke(seqleak, words, given, standalone_mode=False, catch_exceptions=False)
    assert not result.return_value, result.output
    return result.output


def follow(text):
    """Run a page's fenced examples in order. In a console, each command must print the lines that stand under it."""
    names = {}
    for language, block in BLOCK.findall(text):
        if READERS_DATA.search(block):
            continue
        if language == "python":
            exec(block, names)
        for words, end in commands(block):
            printed = " ".join(run(words).split())
            for line in block[end:].split("\n$ ")[0].splitlines() if language == "console" else []:
                assert " ".join(line.removesuffix("...").split()) in printed


@pytest.mark.parametrize("page", PAGES)
def test_every_command_has_only_flags_that_exist(page):
    for (name, *words), _ in commands(PAGES[page].read_text()):
        command = seqleak.get_command(None, name)
        command.make_parser(click.Context(command, **command.context_settings)).parse_args(words)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[pytest.mark.slow] * (path.stem in SLOW_PAGES))
        for page, path in PAGES.items()
        if OWN_DATA.search(path.read_text())
    ],
)
def test_the_examples_on_our_own_data_run_and_print_what_they_show(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    follow(PAGES[page].read_text())


@pytest.mark.parametrize("page", PAGES)
def test_a_command_on_our_own_data_stands_where_it_is_run(page):
    unfenced = BLOCK.sub("", PAGES[page].read_text())
    assert not [words for words, _ in commands(unfenced) if words[0] == "explain" or OWN_DATA.search(" ".join(words))]


@needs_data
@pytest.mark.slow
def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch):
    text = PAGES["docs/tutorial.md"].read_text()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ienhancer").mkdir()
    for source, copy in re.findall(r'^cp "\$from/(\S+)" +(\S+)$', text, re.MULTILINE):
        shutil.copy(DATA / "ienhancer" / source, copy)
    follow(text)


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
