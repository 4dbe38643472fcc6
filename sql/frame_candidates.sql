-- One row per diagonal and reading frame on which two sequences share a protein seed, with the first such seed.
-- A diagonal has a row for every $stretch bases. Key: query, target, reverse, diagonal, anchor.
-- Input: hits(query, target, reverse, diagonal, query_position, ...).
select
    query,
    target,
    reverse,
    diagonal,
    if($per_target, target, query) as owner,
    min(query_position) as anchor
from hits
group by query, target, reverse, diagonal, query_position % 3, query_position // $stretch
