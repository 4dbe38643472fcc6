-- One row per owner that overlaps none of the others, but lies less than $gap bases from one: its link to the nearest.
-- Key: item. The score falls from 1, where the two abut, to 0 at that distance.
-- Inputs: owners and others(item, chromosome, start, stop, turn), from ordered_intervals. No item is in both.
with reach as (
    select
        chromosome,
        turn,
        arg_max(item, (stop, turn)) over so_far as partner,
        arg_max(start, (stop, turn)) over so_far as partner_start,
        max(stop) over so_far as partner_stop
    from others
    window so_far as (partition by chromosome order by turn rows unbounded preceding)
),

sides as (
    select
        owners.item,
        reach.partner,
        owners.start - reach.partner_start as diagonal,
        owners.start - reach.partner_stop as distance
    from owners
    asof inner join reach on owners.chromosome = reach.chromosome and owners.turn > reach.turn
    union all
    select
        owners.item,
        others.item as partner,
        owners.start - others.start as diagonal,
        others.start - owners.stop as distance
    from owners
    asof inner join others on owners.chromosome = others.chromosome and owners.turn < others.turn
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
