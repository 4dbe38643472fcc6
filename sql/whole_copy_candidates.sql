-- One row per pair of sequences of about one length that is worth comparing whole. Key: query, target.
-- Each owner keeps the partners with most shared words. Sizes are lengths.
-- `in_place` counts the words that are shifted no further than a copy's edits could shift them.
-- Input: hits(query, target, diagonal, query_size, target_size).
with votes as (
    select
        query,
        target,
        if($per_target, target, query) as owner,
        count(*) as votes,
        count(*) filter (where abs(diagonal) * $bases_per_edit < query_size) as in_place
    from hits
    where abs(query_size - target_size) * $bases_per_edit < least(query_size, target_size)
    group by query, target
)

select
    query,
    target,
    row_number() over (partition by owner order by votes desc, query + target asc) as choice,
    in_place,
    false as reverse,
    0::int as diagonal
from votes
qualify choice <= $keep
