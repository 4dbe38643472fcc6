-- One row per pair of sequences and strand that share enough twin keys. Key: query, target, reverse.
-- Input: hits(query, target, reverse, diagonal, query_size, target_size), with query < target.
select
    query,
    target,
    reverse,
    count(*)::int as votes
from hits
where query_size = target_size and diagonal = 0
group by query, target, reverse
having votes >= $min_votes
