import os
import shutil
import signal
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import mutate, other_strand, random_dna, workspace_of

from seqleak.core.errors import InputError, RunError
from seqleak.core.settings import Settings
from seqleak.dna.sequences import ADAPTER, SIMPLE, Sequences
from seqleak.search.aligners import align, find_program, require_programs
from seqleak.search.aligners.programs import run_program


@pytest.fixture(params=["blast", "mmseqs"])
def workspace(request, tmp_path):
    if not shutil.which({"blast": "blastn", "mmseqs": "mmseqs"}[request.param]):
        pytest.skip(f"{request.param} is not installed")
    rows = {"sequence": ["ACGT"], "split": ["test"]}
    with workspace_of(rows, homology=request.param, threads=4, workdir=tmp_path / "my scratch [1]") as workspace:
        yield workspace


def batches(texts, first=0):
    return [(first + np.arange(len(texts)), Sequences.from_text(texts))]


def test_alignments_are_placed_on_both_strands(workspace, rng):
    targets = [random_dna(rng, 300) for _ in range(30)]
    query = random_dna(rng, 20) + targets[7][100:250].lower() + random_dna(rng, 50)
    queries = [query, other_strand(query.upper()), random_dna(rng, 300), "N" * 50, "", "ACG"]
    hits = align(workspace, batches(queries, 500), batches(targets[:5], 1000) + batches(targets[5:], 1005))
    assert hits.select("query", "target", "reverse", "diagonal").rows() == [
        (500, 1007, False, 80),
        (501, 1007, True, 80),
    ]
    assert hits.select("query_start", "query_end", "target_start", "target_end").rows() == [
        pytest.approx(extent, abs=12) for extent in ((20, 170, 100, 250), (50, 200, 100, 250))
    ]
    assert hits["identity"].min() > 0.95 and hits["score"].min() > 250


@pytest.mark.parametrize(("length", "changes"), [(41, 2), (70, 7), (300, 45)])
def test_diverged_relatives_are_found(workspace, rng, length, changes):
    targets = [random_dna(rng, length) for _ in range(200)]
    queries = [(str, other_strand)[i % 2](mutate(rng, target, changes)) for i, target in enumerate(targets)]
    hits = align(workspace, batches(queries), batches(targets))
    assert hits["query"].to_list() == hits["target"].to_list()
    assert hits["query"].n_unique() >= 190
    assert hits["reverse"].to_list() == (hits["query"] % 2 == 1).to_list() and hits["diagonal"].abs().max() < 10
    assert hits["identity"].mean() == pytest.approx(1 - changes / length, abs=0.02)


def test_long_items_are_aligned_whole(workspace, rng):
    target = random_dna(rng, 70_000)
    hits = align(workspace, batches([mutate(rng, target, 3500), target[68_000:69_000]]), batches([target]))
    longest = hits.group_by("query").agg(covered=(pl.col("query_end") - pl.col("query_start")).max()).sort("query")
    assert longest["covered"].to_list() == pytest.approx([70_000, 1000], rel=0.01)


def test_better_partial_hits_do_not_crowd_out_a_homolog(workspace, rng):
    query = random_dna(rng, 400)
    targets = [query[:190] + random_dna(rng, 20) for _ in range(700)] + [mutate(rng, query[190:], 30)]
    assert align(workspace, batches([query]), batches(targets))["target"].n_unique() == 701


@pytest.mark.parametrize("flag", [SIMPLE, ADAPTER])
def test_flagged_bases_earn_nothing(workspace, rng, flag):
    shared = random_dna(rng, 60)
    query, target = (Sequences.from_text([shared + random_dna(rng, 100)]) for _ in range(2))
    flagged = Sequences(query.raw | np.where(np.arange(160) < 60, flag, 0).astype(np.uint8), query.offsets)
    assert len(align(workspace, [(np.arange(1), query)], [(np.arange(1), target)])) == 1
    assert align(workspace, [(np.arange(1), flagged)], [(np.arange(1), target)]).is_empty()


def test_nothing_to_align(workspace, rng):
    assert align(workspace, [], batches([random_dna(rng, 50)])).shape == (0, 10)
    assert align(workspace, batches([random_dna(rng, 50)]), batches(["NNNN"])).shape == (0, 10)
    for length in (5, 17, 18):
        short = random_dna(rng, length)
        assert len(align(workspace, batches([short]), batches([short]))) == (length == 18)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"homology": "blast"}, "blastn.*ncbi-blast"),
        ({"homology": "mmseqs"}, "mmseqs.*mmseqs2"),
        ({"genome": "g.fa", "genome_method": "minimap2"}, "minimap2.*apt install"),
    ],
)
def test_missing_program_is_named(monkeypatch, tmp_path, options, words):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=words):
        require_programs(Settings.of(**options))
    require_programs(Settings.of(genome_method="minimap2"))


def test_location_is_a_folder_or_the_program(monkeypatch, tmp_path):
    for name in ("blastn", "makeblastdb"):
        (tmp_path / name).touch(0o755)
    monkeypatch.chdir(tmp_path)
    for location in (".", "blastn", tmp_path):
        assert [find_program(name, location) for name in ("blastn", "makeblastdb")] == sorted(tmp_path.iterdir())
    with pytest.raises(InputError, match="--mmseqs-bin"):
        find_program("mmseqs", tmp_path)


def test_failure_shows_the_last_words(tmp_path):
    with pytest.raises(RunError, match=r"status 1\.\nbad database"):
        run_program(Path(sys.executable), """-c "raise SystemExit('bad database')" """, tmp_path)
    with pytest.raises(RunError, match="without writing"):
        run_program(Path(sys.executable), "-c pass", tmp_path, "hits.tsv")


@contextmanager
def interrupt_when(condition):
    def watch():
        while not condition():
            time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        signal.signal(signal.SIGUSR1, before)


def test_interrupt_ends_the_program(tmp_path):
    with interrupt_when((tmp_path / "pid").exists), pytest.raises(KeyboardInterrupt):
        run_program(Path("/bin/sh"), "-c 'sleep 0.2; echo $$ > draft; mv draft pid; sleep 60'", tmp_path)
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)
