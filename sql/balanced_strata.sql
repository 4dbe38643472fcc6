-- One row per group and stratum that has items: their count. Key: family, stratum.
-- The groups stand in a random order in which every stretch has its share of each length and GC. For that, those of
-- like size and the same main stratum are put in $bands bands by length and then in runs of $run by GC, and the groups
-- of each run are spread evenly over the order.
-- Input: members(family, stratum, length, gc, draw), one row per item; each group has a draw of its own.
with cells as (
    select
        family,
        stratum,
        draw,
        count(*) as items,
        sum(length) as bases,
        sum(gc) as gc
    from members
    group by family, stratum, draw
),

families as (
    select
        family,
        draw,
        floor(log2(sum(items))) as tier,
        arg_max(stratum, (items << 32) + stratum) as main_stratum,
        sum(bases) // sum(items) as length,
        sum(gc) // sum(items) as gc
    from cells
    group by family, draw
),

banded as (
    select
        *,
        (rank() over (alike order by length) - 1) * $bands // count(*) over alike as band
    from families
    window alike as (partition by tier, main_stratum)
),

runs as (
    select
        *,
        (row_number() over (partition by tier, main_stratum, band order by gc, draw) - 1) // $run as run
    from banded
),

places as (
    select
        family,
        (row_number() over (alike order by draw) - draw % 1024 / 1024) / count(*) over alike as place
    from runs
    window alike as (partition by tier, main_stratum, band, run)
)

select
    cells.family,
    cells.stratum,
    cells.items::integer as items
from cells
inner join places on cells.family = places.family
order by places.place, cells.draw, cells.stratum
