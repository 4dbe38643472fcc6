-- One row per block that a sequence is looked up by, for --min-edits: the $edits + 2 rarest on each strand, among those
-- with at most $carriers postings. Key: sequence, reverse, key. `blocks` counts them per strand. A sequence is left out
-- unless both strands have more than $edits, since that many edits could spoil them all.
-- Inputs: blocks(sequence, reverse, key); postings(sequence, key).
with frequencies as (
    select
        key,
        count(*) as carriers
    from postings
    group by key
),

rarest as (
    select
        blocks.sequence,
        blocks.reverse,
        blocks.key
    from blocks
    left join frequencies on blocks.key = frequencies.key
    where coalesce(frequencies.carriers, 0) <= $carriers  -- noqa: RF02
    qualify row_number() over (
        partition by blocks.sequence, blocks.reverse order by coalesce(frequencies.carriers, 0), blocks.key
    ) <= $edits + 2  -- noqa: RF02
),

sufficient as (
    select
        sequence,
        count(*) filter (where not reverse) as forward_blocks,
        count(*) filter (where reverse) as reverse_blocks
    from rarest
    group by sequence
    having least(forward_blocks, reverse_blocks) > $edits
)

select
    rarest.*,
    if(rarest.reverse, sufficient.reverse_blocks, sufficient.forward_blocks) as blocks
from rarest
inner join sufficient on rarest.sequence = sufficient.sequence
