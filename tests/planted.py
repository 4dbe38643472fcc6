"""Small tasks in files that give every check something to find, and all that an audit says about them."""

import random

import polars as pl
from helpers import clean_rows, mutate, other_strand, random_dna
from polars.testing import assert_frame_equal

from seqleak import load_reference, load_task
from seqleak.audit.run import audit
from seqleak.core.settings import Settings


def shuffled(rng, sequence):
    """The stretches that begin with A change places, which keeps every dinucleotide."""
    first, *middle, last = sequence.split("A")
    return "A".join([first, *rng.sample(middle, len(middle)), last])


def leaky_rows(rng, count=300):
    """Copies, windows, homologs and twins in random splits, with a vector, padding and soft-masking in one class."""
    rows, vector = clean_rows(rng, count, 0, 0), random_dna(rng, 30)
    relatives = [
        lambda text: text,
        other_strand,
        lambda text: mutate(rng, text, 1),
        lambda text: text[65:] + random_dna(rng, 65),
        lambda text: random_dna(rng, 90) + text + random_dna(rng, 90),
        lambda text: mutate(rng, text, 12),
    ]
    twins = [lambda text: shuffled(rng, text), lambda text: text[:50] + random_dna(rng, 70)]
    for i in range(count // 5):
        source, row = rows[i], rows[count // 5 + i]
        row.update(sequence=twins[i // 2 % 2](source["sequence"]), label=1 - source["label"])
    for i in range(count // 5):
        rows[-1 - i]["sequence"] = relatives[i % 6](rows[2 * count // 5 + i % 25]["sequence"])
    for i, row in enumerate(rows[3 * count // 5 : 4 * count // 5]):
        text = row["sequence"]
        row.update(label=1, sequence=[vector + text[30:], vector + text[30:].lower(), text[:40] + "N" * 70][i % 3])
    rows[-1]["sequence"] = "N" * 120
    for i, row in enumerate(rows):
        row.update(id=f"item{i}", split=rng.choice(["train"] * 3 + ["dev"] + ["test"] * 2))
    return rng.sample(rows, count)


def write_shards(folder, rows, name="task"):
    paths = [folder / f"{name}{number}.parquet" for number in range(3)]
    for path, shard in zip(paths, pl.DataFrame(rows).iter_slices(-(-len(rows) // 3)), strict=True):
        shard.write_parquet(path)
    return paths


def reference_of(rng, folder, rows):
    others = clean_rows(rng, 40, 0, 20)
    for other, row in zip(others[::2], rows, strict=False):
        other["sequence"] = mutate(rng, row["sequence"].upper(), rng.randrange(3))
    return load_reference("other", write_shards(folder, others, "other"))


def classification(rng, folder):
    rows = leaky_rows(rng)
    (genome := folder / "genome.fa").write_text(">1\n" + "".join(r["sequence"] for r in rows if r["label"]) + "\n")
    return load_task(data=write_shards(folder, rows)), [reference_of(rng, folder, rows)], {"genome": genome}


def pairs(rng, folder):
    rows = leaky_rows(rng, 150)
    texts = [row["sequence"] for row in rows]
    for row in rows:
        row["other"] = rng.choice(texts[:40])
    for row, source in zip(rows[:30], rows[30:], strict=False):
        row.update(sequence=source["other"], other=mutate(rng, source["sequence"], rng.randrange(3)))
    return load_task(data=write_shards(folder, rows), seq_col="sequence,other"), [reference_of(rng, folder, rows)], {}


def regression(rng, folder):
    rows = [row | {"label": row["label"] + rng.random(), "batch": rng.choice("abc")} for row in leaky_rows(rng, 150)]
    return load_task(data=write_shards(folder, rows), group_col="batch"), [], {}


def multilabel(rng, folder):
    rows = [row | {"label": rng.choice([["a", "a;b"], ["c", "b;c"]][row["label"]])} for row in leaky_rows(rng, 150)]
    return load_task(data=write_shards(folder, rows)), [], {}


def _places(rng):
    rows = [{"label": row["label"], "split": row["split"]} for row in clean_rows(rng, 100, 20, 60)]
    for row in rows:
        start = rng.randrange(9000)
        row.update(chrom=rng.choice(["chr1", f"chr{1 + row['label']}"]), start=start, end=start + rng.choice([50, 150]))
    return rng.sample(rows, len(rows))


def coordinates(rng, folder):
    rows = [row | {"gap": rng.randrange(1000) + 500 * row["label"]} for row in _places(rng)]
    return load_task(data=write_shards(folder, rows), distance_cols="gap"), [], {}


def cut_from_a_genome(rng, folder):
    (genome := folder / "genome.fa").write_text("".join(f">chr{n}\n{random_dna(rng, 9200)}\n" for n in (1, 2)))
    return load_task(data=write_shards(folder, _places(rng)), genome=genome), [], {"genome": genome}


TASKS = (classification, pairs, regression, multilabel, coordinates, cut_from_a_genome)


def auditor(make, folder):
    """A function from options to the report, the items and the links of one task."""
    task, references, own = make(random.Random(make.__name__), folder)

    def run(**options):
        result = audit(task, Settings.of(n_boot=50, **own, **options), references)
        return result.report, pl.read_parquet(result.items), pl.read_parquet(result.links)

    return run


def assert_same_audit(found, expected):
    for section in expected[0].keys() - {"runtime", "settings", "checks"}:
        assert found[0][section] == expected[0][section], section
    for name, entry in expected[0]["checks"].items():
        assert found[0]["checks"][name] | {"seconds": 0} == entry | {"seconds": 0}, name
    for ours, theirs in zip(found[1:], expected[1:], strict=True):
        assert_frame_equal(ours, theirs, check_exact=True)
