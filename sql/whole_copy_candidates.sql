-- One row per pair of sequences of about one length that is worth comparing whole. Key: query, target.
-- Each owner keeps the partners with most shared words. Sizes are lengths.
-- Input: hits(query, target, query_size, target_size).
with votes as (
    select
        query,
        target,
        if($per_target, target, query) as owner,
        count(*) as votes
    from hits
    where abs(query_size - target_size) * $bases_per_edit < least(query_size, target_size)
    group by query, target
)

select
    query,
    target,
    row_number() over (partition by owner order by votes desc, query + target asc) as choice,
    false as reverse,
    0 as diagonal
from votes
qualify choice <= $keep
