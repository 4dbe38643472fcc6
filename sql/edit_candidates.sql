-- One row per pair of sequences that may be at most $edits apart, for --min-edits: one has all but that many of the
-- other's rare blocks. Key: query, target, reverse. The query is the lower sequence.
-- Inputs: rare_blocks(sequence, reverse, key, blocks); postings(sequence, key).
with sharing as (
    select
        rare_blocks.sequence as one,
        postings.sequence as other,
        rare_blocks.reverse
    from postings
    inner join rare_blocks on postings.key = rare_blocks.key
    where postings.sequence != rare_blocks.sequence
    group by one, other, rare_blocks.reverse
    having count(*) >= min(rare_blocks.blocks) - $edits  -- noqa: RF02
)

select distinct
    least(one, other) as query,
    greatest(one, other) as target,
    reverse
from sharing
order by query, target, reverse
