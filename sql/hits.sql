-- One row per query posting and target posting of the same block and of different families. No key.
-- Inputs: queries and targets(block, sequence, family, site, context); queries also have the last_offset at which a key
-- fits. A site is offset x 2 + strand. Positions count along the query after it is turned to the target's strand.
-- A context holds 16 bases near the key at two bits each, or is 0. Two contexts may have $most_differences bases apart.
-- With $upward_only, a pair is given only with the lower sequence as its query.
select
    queries.sequence as query,
    targets.sequence as target,
    (xor(queries.site, targets.site) & 1) = 1 as reverse,
    if(reverse, queries.last_offset - (queries.site >> 1), queries.site >> 1) as query_position,
    (targets.site >> 1) - query_position as diagonal
from queries
inner join targets on queries.block = targets.block
where
    queries.family != targets.family
    and (queries.sequence < targets.sequence or not $upward_only)
    and (
        $most_differences is null
        or least(queries.context, targets.context) = 0
        -- The low bit of each base is set where either of its bits differs.
        or bit_count((xor(queries.context, targets.context) | (xor(queries.context, targets.context) >> 1)) & 1431655765)
        <= $most_differences
    )
