"""The command of each kind of cause runs as printed, and its cause is gone from the result."""

import json
import shlex
from pathlib import Path

import polars as pl
import pytest
from helpers import clean_rows, random_dna, task_of
from planted import shuffled

from seqleak import load_reference, load_task, run_audit
from seqleak.audit.commands import GENOME_TO_FILL_IN

CHECKS = {  # a cause needs only these, and the test is quicker without the others
    "relatives": "overlap.exact,overlap.near,overlap.windows",
    "one_construct": "overlap.near,overlap.windows",
    "groups": "overlap.group,shortcut.group",
    "shift": "shift",
    "unseen_classes": "labels.unseen",
    "other_benchmark": "reference",
    "pretraining": "corpus",
    "duplicates": "duplicates,overlap.exact",
    "conflicts": "labels.conflict",
    "made_negatives": "construction.permuted,construction.shuffle",
    "unmatched_site": "construction.unmatched_site",
    "length": "shortcut.length",
    "padding": "shortcut.ambiguous",
    "case": "shortcut.case",
    "composition": "shortcut.composition",
}
QUICK = ["--n-boot", "0", "--homology", "off", "--translate", "off"]


def small(rng, length=60, **sizes):
    return clean_rows(rng, **{"train": 140, "dev": 0, "test": 60} | sizes, length=length)


def at_random(rng, rows):
    return [row | {"split": rng.choice(["train", "train", "train", "test"])} for row in rows]


def fasta(name, sequences):
    Path(name).write_text("".join(f">chr{number}\n{text}\n" for number, text in enumerate(sequences)))
    return name


def copies(rng, count=8):
    rows = small(rng)
    for number in range(count):
        rows[-1 - number] = rows[number] | {"split": "test"}
    return rows, []


def chain(rng):
    gene = random_dna(rng, 1700)
    return at_random(rng, [{"sequence": gene[10 * i : 10 * i + 60], "label": i // 8 % 2} for i in range(160)]), []


def pairs(rng):
    guides, sites = ([random_dna(rng, 40) for _ in range(20)] for _ in range(2))
    rows = [
        {"guide": guides[i // 20], "site": sites[i % 20], "label": i // 20 % 2} for i in rng.sample(range(400), 150)
    ]
    return at_random(rng, rows), ["--seq-col", "guide,site"]


def variants(rng):
    """A construct and all its single mutants."""
    construct = random_dna(rng, 60)
    scan = {construct[:site] + base + construct[site + 1 :]: site % 2 for site in range(60) for base in "ACGT"}
    return at_random(rng, [{"sequence": sequence, "label": label} for sequence, label in scan.items()]), []


def groups(rng):
    rows = [row | {"donor": f"d{i % 40}"} for i, row in enumerate(small(rng))]
    return rows, ["--group-col", "donor"]


def chromosomes(rng):
    rows = [
        row | {"chrom": f"chr{i % 20}", "start": 50_000 * i, "end": 50_000 * i + 60} for i, row in enumerate(small(rng))
    ]
    return rows, []


def shift(rng):
    return [row | {"sequence": random_dna(rng, 90)} if row["split"] == "test" else row for row in small(rng)], []


def unseen_class(rng):
    rows = small(rng)
    return [*rows[:-20], *(row | {"label": 2} for row in rows[-20:])], []


def other_benchmark(rng):
    rows = small(rng)
    return rows, ["--reference", f"it's={fasta('other set.fa', [row['sequence'] for row in rows[-10:]])}"]


def corpus(rng):
    rows = small(rng)
    return rows, ["--corpus", f"web={fasta('web.fa', [''.join(row['sequence'] for row in rows[-10:])])}"]


def duplicates(rng):
    rows = small(rng)
    return rows + rows[-10:], []


def conflicts(rng):
    rows = small(rng)
    return rows + [row | {"label": 1 - row["label"]} for row in rows[:10]], []


def with_negatives(rng, negative, site=""):
    genome = random_dna(rng, 60_000)
    fasta("genome.fa", [genome])
    starts = [genome.index(site, start + 30) - 30 for start in range(0, 40_000, 800)]
    positives = at_random(rng, [{"sequence": genome[start : start + 60], "label": "peak"} for start in starts])
    negatives = [row | {"sequence": negative(row["sequence"]), "label": "control"} for row in positives]
    return positives + at_random(rng, negatives), []


def with_shortcut(rng, change):
    """Most items of one class are changed, and a few of the other."""
    rows = small(rng, train=300, test=160)
    return [
        row | {"sequence": change(row["sequence"])} if rng.random() < (0.2, 0.85)[row["label"]] else row for row in rows
    ], []


def leaks_and_duplicates(rng):
    rows, _ = copies(rng, 60)
    return rows + rows[-10:], []


CASES = {
    "few copies": ("relatives", "off --out-dir", copies),
    "many copies": ("relatives", "--mode resplit", lambda rng: copies(rng, 40)),
    "chain": ("relatives", "--drop-bridges", chain),
    "pairs": ("relatives", "--unseen both", pairs),
    "variants": ("one_construct", "--min-edits", variants),
    "groups": ("groups", "--group-col donor", groups),
    "chromosomes": ("groups", "--group-by chromosome", chromosomes),
    "shift": ("shift", "--mode resplit", shift),
    "unseen class": ("unseen_classes", "--mode resplit", unseen_class),
    "other benchmark": ("other_benchmark", "--drop-reference", other_benchmark),
    "corpus": ("pretraining", "--corpus web=web.fa", corpus),
    "duplicates": ("duplicates", "--dedupe", duplicates),
    "leaks and duplicates": ("duplicates", "--mode resplit --drop-bridges --dedupe", leaks_and_duplicates),
    "conflicts": ("conflicts", "--drop-conflicts", conflicts),
    "shuffles": (
        "made_negatives",
        "--positive peak",
        lambda rng: with_negatives(rng, lambda text: shuffled(rng, text)),
    ),
    "site": ("unmatched_site", "--positive peak", lambda rng: with_negatives(rng, lambda _: random_dna(rng, 60), "GT")),
    "length": ("length", "--balance length", lambda rng: with_shortcut(rng, lambda text: text[:50])),
    "padding": ("padding", "--balance ambiguous", lambda rng: with_shortcut(rng, lambda text: text[:55] + "N" * 5)),
    "case": ("case", "--balance case", lambda rng: with_shortcut(rng, str.lower)),
    "composition": (
        "composition",
        "--balance composition",
        lambda rng: with_shortcut(rng, lambda _: "".join(rng.choices("ACGT", (1, 2.5, 2.5, 1), k=60))),
    ),
}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def causes_in(path):
    return {cause["id"]: cause for cause in json.loads(Path(path).read_text())["verdict"]["causes"]}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_a_command_runs_as_printed_and_its_cause_is_gone(rng, invoke, case):
    cause, fitting, make = CASES[case]
    rows, flags = make(rng)
    pl.DataFrame(rows).write_csv(name := "my task; $(it's).csv")
    printed = invoke("audit", name, *flags, "--checks", CHECKS[cause], *QUICK, "--threads", 1, "--out", "r.json")
    command = causes_in("r.json")[cause]["command"]
    assert fitting in command and f" {command}\n" in printed
    program, *words = shlex.split(command.replace(GENOME_TO_FILL_IN, "genome.fa"))
    invoke(*words)
    assert program == "seqleak" and cause not in causes_in(Path(words[-1], "audit_after.json"))


def command_of(task, *references, **options):
    report, _ = run_audit(task, references, checks="overlap.exact", **options)
    return report["verdict"]["causes"][0]


def test_what_python_gave_becomes_flags_and_the_machine_is_left_out(rng):
    for (split,), rows in pl.DataFrame(copies(rng)[0]).partition_by("split", as_dict=True, include_key=False).items():
        rows.write_csv(f"-{split}.csv")
    task = load_task({"train": Path("-train.csv"), "test": "-test.csv"}, seq_col=["sequence"], task_name="a/b")
    cause = command_of(task, load_reference("x", ["-train.csv"]), k=15, ignore_lowercase=True, threads=1, workdir=".")
    assert cause["command"] == (
        "seqleak clean --train ./-train.csv --test ./-test.csv --seq-col sequence --task-name a/b "
        "--checks overlap.exact --k 15 --ignore-lowercase --reference x=-train.csv --out-dir a_b-cleaned"
    )


def test_a_frame_has_no_command_and_says_what_would_cure_it(rng):
    cause = command_of(task_of(copies(rng)[0]))
    assert cause["command"] is None and "`seqleak clean`" in cause["remedy"]


def test_the_result_is_never_put_inside_the_task(rng, monkeypatch):
    Path("task").mkdir()
    monkeypatch.chdir("task")
    for (split,), rows in pl.DataFrame(copies(rng)[0]).partition_by("split", as_dict=True, include_key=False).items():
        rows.write_csv(f"{split}.csv")
    assert command_of(load_task("."))["command"].endswith(" --out-dir ../task-cleaned")


def test_where_nothing_cures_there_is_no_command(rng):
    rows = [
        row | {"sequence": row["sequence"][: 40 + 10 * row["label"]]} for row in clean_rows(rng, 90, 0, 60, classes=3)
    ]
    pl.DataFrame(rows).write_csv("t.csv")
    (cause,) = run_audit(load_task("t.csv"), checks="shortcut.length")[0]["verdict"]["causes"]
    assert cause["command"] is None and cause["remedy"].startswith("No split cures this.")


def test_a_test_set_alone_gets_no_command_that_clean_would_refuse(rng):
    pl.DataFrame(duplicates(rng)[0]).filter(split="test").write_csv("t.csv")
    (cause,) = run_audit(load_task("t.csv"), checks="duplicates")[0]["verdict"]["causes"]
    assert cause["command"] is None and "training data" in cause["remedy"]


def test_the_audit_of_a_result_names_its_final_files(rng, invoke):
    pl.DataFrame(with_shortcut(rng, str.lower)[0]).write_csv("t.csv")
    invoke("clean", "t.csv", "--checks", "shortcut.case", "--links", "exact", "--out-dir", "new folder")
    words = shlex.split(causes_in("new folder/audit_after.json")["case"]["command"])
    assert Path(words[words.index("--train") + 1]).resolve() == Path("new folder/train.csv").resolve()


@pytest.mark.parametrize(
    ("real", "made", "is_named"), [("enhancer", "shuffled", True), ("promoter", "Random", True), ("a", "b", False)]
)
def test_the_class_to_keep_is_never_guessed(rng, real, made, is_named):
    sequences = [random_dna(rng, 100) for _ in range(150)]
    rows = [{"sequence": text, "label": real} for text in sequences]
    rows += [{"sequence": shuffled(rng, text), "label": made} for text in sequences]
    pl.DataFrame(at_random(rng, rows)).write_csv("t.csv")
    (cause,) = run_audit(load_task("t.csv"), checks="construction.permuted")[0]["verdict"]["causes"]
    assert f"--positive {real} " in cause["command"] if is_named else cause["command"] is None
