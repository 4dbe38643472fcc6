-- One row per item, with the families that twins connect made one. Key: item.
-- Inputs: members(item, family, ...); components(node, component), whose nodes are families.
select members.* replace (coalesce(components.component, members.family) as family)
from members
left join components on members.family = components.node
