-- One row per node, with its component named by the lowest node in it. Key: node.
-- Input: members(node, component), with any names for the components.
with lowest as (
    select
        component,
        min(node) as node
    from members
    group by component
)

select
    members.node,
    lowest.node as component
from members
inner join lowest on members.component = lowest.component
