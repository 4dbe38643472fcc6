"""The example's script, with archives on disk in place of the published ones."""

import hashlib
import json
import runpy
import zipfile
from types import SimpleNamespace

import pytest
from helpers import ROOT, random_dna

example = SimpleNamespace(**runpy.run_path(str(ROOT / "examples/uci/run.py")))


@pytest.fixture
def archive(rng, tmp_path):
    path = tmp_path / "published.zip"
    with zipfile.ZipFile(path, "w") as packed:
        packed.writestr("toy.names", "A generated task.")
        packed.writestr("toy.data", "".join(f"{'+-'[i % 2]},S{i},\t{random_dna(rng, 57).lower()}\n" for i in range(80)))
    return example.Archive("toy", path.as_uri(), hashlib.sha256(path.read_bytes()).hexdigest(), "toy.data")


@pytest.mark.slow
def test_all_steps_run(archive, tmp_path, capfd):
    (tmp_path / "expected.json").write_text(json.dumps({"tasks": {"toy": {"rows": 80}}}))
    example.run(tmp_path / "work", [archive], tmp_path / "expected.json")
    printed = capfd.readouterr().out
    assert "DOWNLOAD_HASH_CHECK: PASS" in printed and "DATA_SCHEMA_CHECK: PASS" in printed
    metrics, impact = (
        json.loads((tmp_path / "work/outputs" / n).read_text()) for n in ("metrics.json", "toy.impact.json")
    )
    assert impact["models"]["naive_bayes"]["all"]["value"] == pytest.approx(
        metrics["toy"]["main"]["accuracy"], abs=1e-4
    )


@pytest.mark.parametrize(("fault", "words"), [("url", r"download of .* failed"), ("sha256", "Wrong checksum")])
def test_a_bad_download_stops_it_and_leaves_nothing(archive, tmp_path, fault, words):
    with pytest.raises(SystemExit, match=words):
        example.run(tmp_path / "work", [archive._replace(**{fault: getattr(archive, fault) + "0"})])
    assert not (tmp_path / "work").exists()


def test_an_archive_on_disk_is_used_and_checked(archive, tmp_path):
    example.fetch(archive, tmp_path / "data")
    (tmp_path / "published.zip").unlink()
    example.fetch(archive, tmp_path / "data")
    assert sorted(path.name for path in (tmp_path / "data").iterdir()) == ["toy.data", "toy.zip"]
    (tmp_path / "data/toy.zip").write_bytes(b"cut short")
    with pytest.raises(SystemExit, match="remove it"):
        example.fetch(archive, tmp_path / "data")
