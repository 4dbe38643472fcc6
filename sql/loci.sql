-- One row per interval: the locus that it lies in, and the item before it there. Key: item.
-- A locus is a run of intervals on one chromosome, each less than $gap bases from those before it.
-- Input: intervals(item, chromosome, start, stop, rank), 0-based and half-open.
with ordered as (
    select
        item,
        row_number() over (order by chromosome, start, stop, rank) as turn,
        lag(item) over along as previous,
        coalesce(
            start - max(stop) over (along rows between unbounded preceding and 1 preceding) < $gap, false
        ) as continues
    from intervals
    window along as (partition by chromosome order by start, stop, rank)
)

select
    item,
    (sum((not continues)::integer) over (order by turn) - 1)::integer as locus,
    case when continues then previous end as previous
from ordered
