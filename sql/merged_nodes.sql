-- One row per node that has an edge: the node that it is merged into in this round of finding components. Key: node.
-- That is whichever of itself and its neighbours has the lowest hash. The components do not depend on the hash.
-- Input: edges(one, other).
with ends as (
    select
        unnest([one, one, other, other]) as node,
        unnest([one, other, other, one]) as neighbour
    from edges
)

select
    node,
    arg_min(neighbour, hash(hash(neighbour, $round))) as merged_into
from ends
group by node
