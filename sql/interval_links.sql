-- One row per owner that shares a base with another interval: its link. Key: item.
-- If any of the others overlaps an owner, then so does the earlier one that reaches furthest, or the first later one.
-- Those two are the candidates, and the one that covers more of the owner is chosen. `relatives` counts only these.
-- With $earlier_only there is just the first candidate.
-- Inputs: owners and others(item, chromosome, start, stop, turn), from ordered_intervals. An item may be in both.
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

neighbours as (
    select
        owners.item,
        owners.start,
        owners.stop,
        reach.partner,
        reach.partner_start,
        reach.partner_stop,
        0 as side
    from owners
    asof inner join reach on owners.chromosome = reach.chromosome and owners.turn > reach.turn
    union all
    select
        owners.item,
        owners.start,
        owners.stop,
        others.item as partner,
        others.start as partner_start,
        others.stop as partner_stop,
        1 as side
    from owners
    asof inner join others on owners.chromosome = others.chromosome and owners.turn < others.turn
    where not $earlier_only
)

select
    item,
    partner,
    (least(stop, partner_stop) - greatest(start, partner_start)) / (stop - start) as score,
    false as reverse,
    (start - partner_start)::bigint as diagonal,
    row_number() over (partition by item order by score desc, side asc) as choice,
    count(*) over (partition by item) as relatives
from neighbours
where least(stop, partner_stop) > greatest(start, partner_start)
qualify choice = 1
