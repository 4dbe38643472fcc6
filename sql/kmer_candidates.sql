-- One row per pair of sequences that is worth measuring. Key: query, target.
-- Each owner keeps the partners with most shared k-mers, and the one that is covered most.
-- The votes are a sample, so they may fall short of $min_cover by some standard deviations.
-- Input: hits(query, target, reverse, diagonal, query_size, target_size).
with votes as (
    select
        query,
        target,
        if($per_target, target, query) as owner,
        count(*) as votes,
        min(diagonal * 2 + reverse::int) as some_diagonal,
        greatest(min(least(query_size, target_size)), 1) as smaller_size,
        $min_cover * smaller_size as needed,
        (votes << 32) // smaller_size as cover
    from hits
    group by query, target
    having votes >= greatest(needed - $deviations * sqrt(needed), needed / 4)
),

leaders as (
    select
        owner,
        max(votes) as most_votes,
        max(cover) as most_cover
    from votes
    group by owner
),

ranked as (
    select
        votes.query,
        votes.target,
        votes.some_diagonal,
        row_number() over by_votes as choice,
        votes.votes >= $min_share_of_best * leaders.most_votes as near_best,
        votes.cover = leaders.most_cover as covered_most,
        count(*) filter (where votes.cover = leaders.most_cover) over by_votes as covered_so_far
    from votes
    inner join leaders on votes.owner = leaders.owner
    where near_best or covered_most
    window by_votes as (partition by votes.owner order by votes.votes desc, votes.query + votes.target asc)
)

select
    query,
    target,
    choice,
    (some_diagonal & 1) = 1 as reverse,
    some_diagonal >> 1 as diagonal
from ranked
where (near_best and choice <= $keep) or (covered_most and covered_so_far = 1)
