-- One row per query posting and target posting of the same block and of different families. No key.
-- Inputs: queries and targets(block, sequence, family, site); queries also have the last_offset at which a key fits.
-- A site is offset x 2 + strand. Positions count along the query after it is turned to the target's strand.
-- With $upward_only, a pair is given only with the lower sequence as its query.
select
    queries.sequence as query,
    targets.sequence as target,
    (xor(queries.site, targets.site) & 1) = 1 as reverse,
    if(reverse, queries.last_offset - (queries.site >> 1), queries.site >> 1) as query_position,
    (targets.site >> 1) - query_position as diagonal
from queries
inner join targets on queries.block = targets.block
where queries.family != targets.family and (queries.sequence < targets.sequence or not $upward_only)
