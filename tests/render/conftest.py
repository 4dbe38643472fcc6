import copy
import random

import pytest
from helpers import clean_rows, mutate, task_of

from seqleak.audit.files import AuditFiles
from seqleak.audit.run import audit
from seqleak.core.settings import Settings
from seqleak.report.stored import read_report


@pytest.fixture(scope="session")
def markup():
    return "<img src=x>|</script>*[a](b)`\x1b[31m"


@pytest.fixture(scope="session")
def report_path(tmp_path_factory, markup):
    """The stored audit of a task with 30 exact and 15 near copies, two shortcuts, and markup in every name."""
    rng = random.Random(0)
    rows = clean_rows(rng)
    for number, row in enumerate(rows):
        if row["label"]:
            row["sequence"] = "GTA" + row["sequence"][3:-2] + "NN"
        row.update(id=f"={markup}{number}{'x' * 60}", label=f"{markup}{row['label']}")
    for number in range(45):
        rows[350 + number]["sequence"] = mutate(rng, rows[number]["sequence"], int(number >= 30))
    path = tmp_path_factory.mktemp("audit") / "split=train" / "g[1].json"  # DuckDB would read both names as syntax
    AuditFiles.beside(path).write(audit(task_of(rows, task_name=markup), Settings(n_boot=50)))
    return path


@pytest.fixture(scope="session")
def _stored_report(report_path):
    return read_report(report_path)


@pytest.fixture
def report(_stored_report):
    return copy.deepcopy(_stored_report)


@pytest.fixture
def invoke():
    """Run a command in this process. Returns what it printed, and lets its errors rise."""
    from click.testing import CliRunner

    from seqleak.cli import seqleak

    def run(*words, stdin=None):
        result = CliRunner().invoke(seqleak, list(map(str, words)), input=stdin, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run
