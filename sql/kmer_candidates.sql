-- One row per pair of sequences that is worth measuring. Key: query, target.
-- Each owner keeps the partners with most shared k-mers, and the one that is covered most.
-- Input: kmer_votes(query, target, owner, votes, cover, reverse, diagonal, one_diagonal), with all rows of each owner.
with leaders as (
    select
        owner,
        max(votes) as most_votes,
        max(cover) as most_cover
    from kmer_votes
    group by owner
),

ranked as (
    select
        kmer_votes.*,
        row_number() over by_votes as choice,
        kmer_votes.votes >= $min_share_of_best * leaders.most_votes as near_best,
        kmer_votes.cover = leaders.most_cover as covered_most,
        count(*) filter (where kmer_votes.cover = leaders.most_cover) over by_votes as covered_so_far
    from kmer_votes
    inner join leaders on kmer_votes.owner = leaders.owner
    where near_best or covered_most
    window by_votes as (partition by leaders.owner order by votes desc, query + target asc)  -- noqa: RF02
)

select
    query,
    target,
    choice,
    reverse,
    diagonal,
    one_diagonal
from ranked
where (near_best and choice <= $keep) or (covered_most and covered_so_far = 1)
