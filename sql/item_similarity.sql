-- One row per item that shares k-mers with an earlier one: the most that it shares with any. Key: item.
-- Input: item_matches(item, containment, collinear).
select
    item,
    max(containment) as containment,
    max(collinear) as collinear
from item_matches
group by item
