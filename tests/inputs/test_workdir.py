"""What is copied from a genome goes to --workdir."""

import tempfile

import pytest
from click.testing import CliRunner
from helpers import random_dna

from seqleak.cli import seqleak


@pytest.mark.parametrize(
    "command", ["audit --checks overlap.exact", "clean --out-dir out --homology off", "baseline --out-dir out --k 2"]
)
def test_cutting_needs_no_temporary_folder(command, put, rng, tmp_path, monkeypatch):
    put("g.fa", "".join(f">chr{number}\n{random_dna(rng, 60)}\n" for number in range(30)))
    put("t.bed", "".join(f"chr{i}\t5\t55\t{'train' if i % 3 else 'test'}\t{i % 2}\n" for i in range(30)))
    (tmp_path / "work").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    result = CliRunner().invoke(seqleak, f"{command} t.bed --genome g.fa --workdir work", catch_exceptions=False)
    assert result.exit_code == 0
    assert not list((tmp_path / "work").iterdir())
