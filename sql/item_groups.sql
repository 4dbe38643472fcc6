-- One row per item: the number of its group, from 0. Key: item.
-- Input: family_keys(item, key), where the key is a hash of the families of the item's sequences.
select
    item,
    (dense_rank() over (order by key) - 1)::int as "group"  -- noqa: RF04, RF06
from family_keys
