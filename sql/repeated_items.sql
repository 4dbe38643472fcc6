-- One row per item that is an exact copy of one before it. Key: item.
-- Input: members(item, copy_key, rank).
select item
from members
qualify row_number() over (partition by copy_key order by rank) > 1
