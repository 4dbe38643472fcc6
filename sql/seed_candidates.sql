-- One row per band that is worth aligning, with a seed on its best diagonal. Key: query, target, reverse, diagonal.
-- Gaps spread the seeds of one alignment over nearby diagonals, so they are chained by bands of 128 diagonals.
-- Each owner keeps the bands with most seeds. `spread` is the distance from a band's `first_seed` to its last.
-- Input: hits(query, target, reverse, diagonal, query_position, query_size, target_size).
with diagonals as (
    select
        query,
        target,
        reverse,
        diagonal,
        count(*) as votes,
        min(query_position) as first_seed,
        max(query_position) as last_seed
    from hits
    -- The sequences must face each other for long enough; sizes are lengths.
    where
        least(query_size, target_size - diagonal) - greatest(0, -diagonal)
        >= greatest($min_bases, $min_share * query_size)
    group by query, target, reverse, diagonal
),

bands as (
    select
        query,
        target,
        reverse,
        (diagonal + 64) >> 7 as band,
        sum(votes)::int as seeds,
        min(first_seed) as lowest,
        max(last_seed) - lowest as spread,
        -- Bits 62-38: a diagonal's votes; 37-31: its place in the band; 30-0: its first seed.
        max((least(votes, 1 << 24) << 38) + (((diagonal + 64) & 127)::bigint << 31) + first_seed) as best
    from diagonals
    group by query, target, reverse, band
)

select
    query,
    target,
    reverse,
    (band * 128 + ((best >> 31) & 127) - 64)::int as diagonal,
    (best & 2147483647)::int as anchor,
    seeds as votes,
    lowest as first_seed,
    spread,
    row_number() over (
        partition by if($per_target, target, query) order by seeds desc, query asc, target asc, band asc, reverse asc
    )::int as choice
from bands
qualify choice <= $keep
