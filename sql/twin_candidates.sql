-- One row per pair and strand that is among the $keep with most votes of either sequence. Key: query, target, reverse.
-- Most sequences have fewer pairs than that, and need no ranking.
-- Input: twin_votes(query, target, reverse, votes), with query < target.
with sides as not materialized (
    select
        *,
        unnest([query, target]) as owner
    from twin_votes
),

crowded as (
    select owner
    from sides
    group by owner
    having count(*) > $keep
),

passed_over as (
    select *
    from sides
    where owner in (select crowded.owner from crowded)
    qualify row_number() over (
        partition by owner order by votes desc, target - query asc, query asc, reverse asc
    ) > $keep
),

unwanted as (
    select
        query,
        target,
        reverse
    from passed_over
    group by query, target, reverse
    having count(*) = 2
)

select
    twin_votes.query,
    twin_votes.target,
    twin_votes.reverse
from twin_votes
anti join unwanted
    on
        twin_votes.query = unwanted.query
        and twin_votes.target = unwanted.target
        and twin_votes.reverse = unwanted.reverse
