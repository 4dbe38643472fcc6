-- One row per item that has relatives: the next of its group by rank, or after the last the first. Key: item.
-- Ranks follow from hashes, so that is a relative at random.
-- Input: members(item, rank, family).
select
    item,
    coalesce(lead(item) over by_rank, first(item) over by_rank) as partner
from members
window by_rank as (partition by family order by rank)
qualify partner != item
