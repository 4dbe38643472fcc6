-- One row per edge that is left between merged nodes. Key: one, other, with one < other.
-- Inputs: edges(one, other); merged_nodes(node, merged_into).
select distinct
    least(ones.merged_into, other_ends.merged_into) as one,
    greatest(ones.merged_into, other_ends.merged_into) as other
from edges
inner join merged_nodes as ones on edges.one = ones.node
inner join merged_nodes as other_ends on edges.other = other_ends.node
where ones.merged_into != other_ends.merged_into
