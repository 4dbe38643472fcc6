-- One row per unit of a group that has more than $cap items. Key: unit.
-- A unit is a set of items that no cut may part. `number` counts all units from 0, in the order of their names.
-- Input: members(family, unit), one row per item, with the names of its group and of its unit.
with units as (
    select
        family,
        unit,
        count(*) as size,
        row_number() over (order by unit) - 1 as number
    from members
    group by family, unit
),

oversized as (
    select family
    from units
    group by family
    having sum(size) > $cap
)

select
    units.unit,
    units.number,
    units.size
from units
inner join oversized on units.family = oversized.family
