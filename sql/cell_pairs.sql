-- One row per pair of sequences in the same cell. Key: query, target, with query < target.
-- A crowded cell is cut into blocks of about $block, so that the pairs stay in proportion to the sequences.
-- Input: cells(sequence, cell, key_is_reversed).
with blocks as (
    select
        cell,
        sequence,
        key_is_reversed,
        (row_number() over (partition by cell order by sequence) - 1)
        % greatest(count(*) over (partition by cell) // $block, 1) as block
    from cells
)

select
    queries.sequence as query,
    targets.sequence as target,
    queries.key_is_reversed != targets.key_is_reversed as reverse
from blocks as queries
inner join blocks as targets on queries.cell = targets.cell and queries.block = targets.block
where queries.sequence < targets.sequence
