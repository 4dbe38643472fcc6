-- One row per item of the --control: its part. Key: item.
-- The items of a pool and stratum stand in the order of their draws. Each part takes those up to its `stop` that the
-- parts with lower stops have left.
-- Inputs: members(item, pool, stratum, draw); quotas(pool, stratum, part, stop), whose stops differ within each.
with turns as (
    select
        item,
        pool,
        stratum,
        row_number() over (partition by pool, stratum order by draw) as turn
    from members
),

ranges as (
    select
        *,
        lag(stop, 1, 0) over (partition by pool, stratum order by stop) as taken
    from quotas
)

select
    turns.item,
    ranges.part
from turns
inner join ranges on turns.pool = ranges.pool and turns.stratum = ranges.stratum
where turns.turn > ranges.taken and turns.turn <= ranges.stop
