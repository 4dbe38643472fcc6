import itertools
import json
import os
import signal
import subprocess
import sys

import pytest

from seqleak.cleaning.folder import check_folder, other_splits, replacing
from seqleak.core.errors import InputError

OLD = ("train.csv", "dev.csv", "test.csv", "manifest.tsv", "audit_after.json", "audit_after.md")
NEW = ("train.parquet", "test.parquet", "manifest.tsv")


def result(names, version):
    outputs = {name: {"path": f"/elsewhere/{name}"} for name in names}
    record = {"schema": "seqleak.clean/1", "outputs": outputs, "audit_after": "audit_after.md" in names}
    return dict.fromkeys(names, version) | {"clean.json": json.dumps(record)}


def put(folder, files):
    check_folder(folder, files, [])
    with replacing(folder) as draft:
        for name, text in files.items():
            (draft / name).write_text(text)


def content(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def folder(tmp_path):
    put(tmp_path / "out", result(OLD, "old"))
    (tmp_path / "out/notes.md").write_text("mine")
    return tmp_path / "out"


def test_a_result_replaces_the_earlier_one_and_nothing_else(folder):
    (folder / "train.fa").write_text("mine")
    assert other_splits(folder, NEW) == ["train.fa"]
    put(folder, result(NEW, "new"))
    assert content(folder) == result(NEW, "new") | {"notes.md": "mine", "train.fa": "mine"}
    assert len(list(folder.iterdir())) == 6


def test_a_file_that_is_not_ours_is_never_replaced(folder):
    (folder / "test.parquet").write_text("mine")
    with pytest.raises(InputError, match=r"test\.parquet"):
        check_folder(folder, NEW, [])


@pytest.mark.parametrize("record", ["", "[]", '{"schema": 1}', '{"schema": "other/1", "outputs": {}}'])
def test_another_program_s_record_is_not_ours(tmp_path, record):
    (tmp_path / "clean.json").write_text(record)
    with pytest.raises(InputError, match=r"clean\.json"):
        check_folder(tmp_path, ["clean.json"], [])


def test_a_record_cannot_claim_other_files(folder):
    (folder / "clean.json").write_text(result([*OLD, "notes.md", "../train.tsv"], "old")["clean.json"])
    (folder.parent / "train.tsv").write_text("mine")
    put(folder, result(NEW, "new"))
    assert (folder / "notes.md").exists()
    assert (folder.parent / "train.tsv").exists()


def test_an_input_is_not_removed_as_stale(folder):
    with pytest.raises(InputError, match="is an input"):
        check_folder(folder, NEW, [folder / "dev.csv"])


def test_a_failed_first_run_leaves_no_folder(tmp_path):
    with pytest.raises(OSError, match="full"), replacing(tmp_path / "a" / "b") as draft:
        (draft / "train.csv").write_text("half")
        raise OSError("The disk is full")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("moves", range(11))
def test_an_interrupted_swap_is_undone(folder, monkeypatch, moves):
    calls, replace = itertools.count(), os.replace

    def move_then_interrupt(source, target):
        replace(source, target)
        if next(calls) == moves:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", move_then_interrupt)
    with pytest.raises(KeyboardInterrupt):
        put(folder, result(NEW, "new"))
    assert content(folder) == result(OLD, "old") | {"notes.md": "mine"}
    assert not list(folder.glob(".*"))


KILLED = """
import itertools, json, os, pathlib, sys
from seqleak.cleaning.folder import replacing
calls, replace = itertools.count(), os.replace
os.replace = lambda *paths: os.kill(os.getpid(), 9) if next(calls) == int(sys.argv[2]) else replace(*paths)
with replacing(pathlib.Path(sys.argv[1])) as draft:
    for name, text in json.loads(sys.argv[3]).items():
        (draft / name).write_text(text)
"""


@pytest.mark.parametrize("moves", range(11))
def test_a_killed_swap_leaves_no_mixture_and_the_next_run_tidies_up(folder, moves):
    old, new = result(OLD, "old"), result(NEW, "new")
    done = subprocess.run([sys.executable, "-c", KILLED, folder, str(moves), json.dumps(new)])
    assert done.returncode == -signal.SIGKILL
    left = content(folder)
    assert left.pop("notes.md") == "mine"
    assert left.items() <= old.items() or left.items() <= new.items()
    assert "clean.json" not in left or left in (old, new)
    put(folder, result(["fold0.csv", "manifest.tsv"], "newer"))
    assert {path.name for path in folder.iterdir()} == {"fold0.csv", "manifest.tsv", "clean.json", "notes.md"}
