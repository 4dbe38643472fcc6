-- One row per owner that has a close k-mer match: the one with most shared k-mers, as a candidate to align before those
-- of the seeds. Key: the owner, which is the target when $per_target and else the query.
-- Inputs: matches(query, target, shared, containment, reverse, diagonal); copies(query, target).
select
    query,
    target,
    reverse,
    diagonal,
    null::int as anchor,
    shared as votes,
    null::int as first_seed,
    shared as spread,
    0 as choice
from matches
where
    containment >= $least
    and if($per_target, target, query) not in (select if($per_target, copies.target, copies.query) from copies)
qualify row_number() over (
    partition by if($per_target, target, query) order by shared desc, query desc, target desc
) = 1
