-- One row per later interval that lies less than $gap bases from an earlier one: such a partner. Key: item.
-- Inputs: later and earlier(item, chromosome, start, stop, rank), 0-based and half-open.
with reaches as (
    select
        chromosome,
        start,
        max(stop) over upto as reach,
        arg_max(item, { 'stop': stop, 'rank': rank }) over upto as partner
    from earlier
    window upto as (partition by chromosome order by start)
)

select
    later.item,
    reaches.partner
from later
asof inner join reaches on later.chromosome = reaches.chromosome and later.stop + $gap > reaches.start  -- noqa: RF02
where later.start - reaches.reach < $gap  -- noqa: RF02
