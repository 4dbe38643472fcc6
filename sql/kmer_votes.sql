-- One row per pair of sequences that shares enough of the indexed k-mers. Key: query, target.
-- The votes are a sample, so they may fall short of $min_cover by some standard deviations.
-- Input: hits(query, target, reverse, diagonal, query_size, target_size).
with counted as (
    select
        query,
        target,
        count(*) as votes,
        min(diagonal * 2 + reverse::int) as lowest,
        max(diagonal * 2 + reverse::int) as highest,
        greatest(min(least(query_size, target_size)), 1) as smaller_size,
        $min_cover * smaller_size as needed
    from hits
    group by query, target
    having votes >= greatest(needed - $deviations * sqrt(needed), needed / 4)
)

select
    query,
    target,
    if($per_target, target, query) as owner,
    votes,
    (votes << 32) // smaller_size as cover,
    (lowest & 1) = 1 as reverse,
    lowest >> 1 as diagonal,
    lowest = highest as one_diagonal
from counted
