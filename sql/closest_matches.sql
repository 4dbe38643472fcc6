-- One row per owner that has a close k-mer match but no copy: the match with most shared k-mers. Key: the owner, which
-- is the target when $per_target and else the query.
-- Inputs: matches(query, target, shared, containment, reverse, diagonal); copies(query, target).
select
    query,
    target,
    reverse,
    diagonal
from matches
where
    containment >= $least
    and if($per_target, target, query) not in (select if($per_target, copies.target, copies.query) from copies)
qualify row_number() over (
    partition by if($per_target, target, query) order by shared desc, query desc, target desc
) = 1
