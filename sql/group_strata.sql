-- One row per group and stratum that has items: their count. Key: family, stratum.
-- `number` counts the groups from 0, in the order of their names.
-- Input: members(family, stratum), one row per item; `family` is the name of its group.
select
    family,
    stratum,
    count(*)::integer as items,
    (dense_rank() over (order by family) - 1)::integer as number
from members
group by family, stratum
