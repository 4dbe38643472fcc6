-- One row per item whose interval has a base, with its `turn` in genome order. Key: item.
-- Input: intervals(item, chromosome, start, stop, rank), 0-based and half-open.
select
    item,
    chromosome,
    start,
    stop,
    row_number() over (order by chromosome, start, stop, rank) as turn
from intervals
where stop > start
