-- One row per diagonal that is worth aligning. Key: query, target, reverse, diagonal.
-- Each owner keeps the diagonals with most seeds.
-- Input: hits(query, target, reverse, diagonal, query_position, query_size, target_size).
with diagonals as (
    select
        query,
        target,
        reverse,
        diagonal,
        if($per_target, target, query) as owner,
        count(*)::int as votes,
        (min(query_position) + max(query_position)) // 2 as anchor,
        min(query_position) as first_seed
    from hits
    -- The sequences must face each other for long enough; sizes are lengths.
    where least(query_size, target_size - diagonal) - greatest(0, -diagonal) >= $min_overlap * query_size
    group by query, target, reverse, diagonal
    having votes >= $min_votes
)

select
    query,
    target,
    reverse,
    diagonal,
    votes,
    anchor,
    first_seed,
    row_number() over (
        partition by owner order by votes desc, query asc, target asc, diagonal asc, reverse asc
    )::int as choice
from diagonals
qualify choice <= $keep
