-- One row per pair of sequences and strand that share enough twin keys. Key: query, target, reverse, with query < target.
-- A pair may have been met from either side, or from both.
-- Input: hits(query, target, reverse, diagonal, query_size, target_size).
with directed as (
    select
        query,
        target,
        reverse,
        count(*) as votes
    from hits
    where query_size = target_size and diagonal = 0
    group by query, target, reverse
    having votes >= $min_votes
    qualify
        row_number() over (
            partition by if($per_target, target, query) order by votes desc, abs(query - target) asc, target asc, reverse asc
        ) <= $keep
)

select distinct
    least(query, target) as query,
    greatest(query, target) as target,
    reverse
from directed
