-- The links of the items that have none of the stronger ones. Key: that of the links.
-- Inputs: links(item, ...); stronger(item).
select links.*
from links
anti join stronger on links.item = stronger.item
