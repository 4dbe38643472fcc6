-- One row per diagonal of two short sequences that is worth measuring. Key: query, target, reverse, diagonal.
-- Each owner keeps the diagonals with most shared words.
-- Input: hits(query, target, reverse, diagonal).
with diagonals as (
    select
        query,
        target,
        reverse,
        diagonal,
        if($per_target, target, query) as owner,
        count(*) as votes
    from hits
    group by query, target, reverse, diagonal
)

select
    query,
    target,
    row_number() over (partition by owner order by votes desc, query + target asc, diagonal asc, reverse asc) as choice,
    reverse,
    diagonal
from diagonals
qualify choice <= $keep
