-- One row per owner that overlaps none of the others, but lies less than $gap bases from one: its link to the nearest.
-- Key: item. The score falls from 1, where the two abut, to 0 at that distance.
-- Input: adjacent_intervals(item, start, stop, partner, partner_start, partner_stop, side).
with sides as (
    select
        item,
        partner,
        start - partner_start as diagonal,
        if(side = 0, start - partner_stop, partner_start - stop) as distance
    from adjacent_intervals
)

select
    item,
    partner,
    1 - distance / $gap as score,
    false as reverse,
    diagonal::bigint as diagonal,
    row_number() over (partition by item order by distance asc, diagonal desc) as choice,
    count(*) over (partition by item) as relatives
from sides
where distance < $gap
qualify choice = 1 and distance >= 0
