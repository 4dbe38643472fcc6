-- One row per owner that shares a base with another interval: its link. Key: item.
-- Of the two adjacent intervals, the one that covers more of the owner is chosen. `relatives` counts only these.
-- Input: adjacent_intervals(item, start, stop, partner, partner_start, partner_stop, side).
select
    item,
    partner,
    (least(stop, partner_stop) - greatest(start, partner_start)) / (stop - start) as score,
    false as reverse,
    (start - partner_start)::bigint as diagonal,
    row_number() over (partition by item order by score desc, side asc) as choice,
    count(*) over (partition by item) as relatives
from adjacent_intervals
where least(stop, partner_stop) > greatest(start, partner_start)
qualify choice = 1
