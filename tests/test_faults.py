"""Whatever goes wrong, the run ends with its status and a plain message, earlier outputs whole and no scratch left."""

import os
import resource
import signal
import socket
import subprocess
import sys
import time

import polars as pl
import pytest
from helpers import clean_rows, mutate, random_dna

from seqleak import SeqleakError, load_task, run_audit

EARLIER = "an earlier report"
# The command, with an alignment that says when it has begun and then never ends, however fast the machine is.
ALIGNING_FOR_EVER = """
from seqleak.cli import main
from seqleak.search.diagonals import Aligner

def for_ever(self, candidates, align=Aligner.align):
    while len(candidates):
        print("aligning", flush=True)
        align(self, candidates)
    return align(self, candidates)

Aligner.align = for_ever
main()
"""


class Run:
    def __init__(self, folder, rng):
        self.folder, self.task = folder, folder / "task.csv"
        pl.DataFrame(clean_rows(rng, 3000, 0, 1000, length=200)).write_csv(self.task)
        (folder / "r.json").write_text(EARLIER)

    def start(self, *flags, out="r.json", program=("-m", "seqleak"), **options):
        command = [sys.executable, *program, "audit", "task.csv", "--workdir", "work", "--out", out, *flags]
        return subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
        )

    def ends(self, process, status, saying):
        message = process.communicate(timeout=120)[1]
        assert (process.returncode, "Traceback" in message, saying in message) == (status, False, True), message
        assert (self.folder / "r.json").read_text() == EARLIER
        assert {path.name for path in self.folder.rglob("*")} <= {"task.csv", "r.json", "work"}


@pytest.fixture
def run(tmp_path, rng):
    return Run(tmp_path, rng)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_a_signal(run, number):
    process = run.start()
    while process.poll() is None and not list(run.folder.glob("work/*/*-index")):
        time.sleep(0.005)
    process.send_signal(number)
    run.ends(process, 130, "interrupted")


@pytest.mark.slow
def test_a_signal_does_not_wait_for_the_alignment_of_long_relatives(run, rng):
    sequence = random_dna(rng, 200_000)
    relatives = {"sequence": [sequence, mutate(rng, sequence, 6000)], "label": [0, 1], "split": ["train", "test"]}
    pl.DataFrame(relatives).write_csv(run.task)
    process = run.start("--checks", "overlap.homology", program=("-c", ALIGNING_FOR_EVER))
    try:
        assert process.stdout.readline() == "aligning\n"
        process.send_signal(signal.SIGTERM)
        run.ends(process, 130, "interrupted")
    finally:
        process.kill()


@pytest.mark.parametrize(
    ("size", "flags"),
    [
        (100_000, []),
        (2_000_000, []),
        (2000, ["--checks", "labels.unseen", "--where", "false or substr(sequence, 1, 5) = 'ACGTA'"]),
    ],
    ids=["reading", "indexing", "writing"],
)
@pytest.mark.slow
def test_a_full_disk(run, size, flags):
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    process = run.start(
        *flags, env=environment, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    )
    run.ends(process, 3, "could not")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a folder that not even root can write to")
@pytest.mark.slow
def test_a_read_only_disk(run):
    run.ends(run.start("--workdir", "/proc"), 3, "could not")
    run.ends(run.start(out="/proc/r.json"), 3, "could not")


def test_a_memory_limit_too_small_to_work_in(run):
    run.ends(run.start("--memory-limit", "10MB"), 2, "--memory-limit")


def test_an_input_that_changes_during_the_run(run):
    def append_once_read(step):
        if step == "overlap.near":  # a check is always announced; a table only if this thread is the one to build it
            with open(run.task, "a") as file:
                file.write("ACGT,1,test\n")

    with pytest.raises(SeqleakError, match="changed"):
        run_audit(load_task(run.task), checks="overlap.near", progress=append_once_read)


@pytest.mark.slow
def test_two_runs_share_a_workdir(run):
    processes = [run.start("--checks", "overlap.near", out=f"{name}.json") for name in "ab"]
    assert [(process.communicate()[1], process.returncode) for process in processes] == [("", 0)] * 2
    assert not list((run.folder / "work").iterdir())


@pytest.mark.slow
def test_a_scheduler_that_does_not_answer(run):
    pytest.importorskip("distributed")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        run.ends(run.start("--scheduler", f"tcp://127.0.0.1:{silent.getsockname()[1]}"), 3, "No Dask scheduler")
