import pytest
from helpers import clean_rows, mutate, random_dna, workspace_of

from seqleak.core.kinds import NEAR
from seqleak.core.settings import TEST
from seqleak.links.crossings import crossing
from seqleak.links.groups import item_groups
from seqleak.links.table import links
from seqleak.search import postings
from seqleak.search.matches import kmer_index


@pytest.mark.parametrize("frequent", [20, 10**6], ids=["by sequence", "by key"])
@pytest.mark.slow
def test_a_family_that_overfills_its_buckets_is_still_found_whole(rng, monkeypatch, frequent):
    for name, value in {"BUCKET_POSTINGS": 150, "_PROBED": 2, "_FREQUENT": frequent}.items():
        monkeypatch.setattr(postings, name, value)
    ancestor = random_dna(rng, 100)
    rows = [{**row, "sequence": mutate(rng, ancestor, 1)[:60] + ancestor[60:]} for row in clean_rows(rng, 500, 0, 100)]
    rows = [{**row, "sequence": row["sequence"] + random_dna(rng, 4)} for row in rows]
    with workspace_of(rows, sketch_scale=8) as workspace:
        largest = max(shard.rows[0] for shard in kmer_index(workspace).buckets)
        assert (largest < 400) == (frequent == 20)
        assert len(links(workspace, crossing(workspace, TEST), NEAR)) == 100
        assert item_groups(workspace).read().n_unique() == 1
