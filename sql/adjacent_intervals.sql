-- One row per owner and side that has an interval: the earlier one that reaches furthest (side 0), and the first later
-- one (side 1). If any of the others overlaps an owner, one of these does; if none, one of these is the nearest.
-- Key: item, side. With $earlier_only there is just side 0.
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
)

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
