-- One row per node of a round: the component of the node that it was merged into. Key: node.
-- Inputs: merged_nodes(node, merged_into); components(node, component) of the next round, which lacks the nodes that
-- had no edge left.
select
    merged_nodes.node,
    coalesce(components.component, merged_nodes.merged_into) as component
from merged_nodes
left join components on merged_nodes.merged_into = components.node
