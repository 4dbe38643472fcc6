-- One row per owner that shares its value with some of the others: one of those. Key: item.
-- The owners of a value take its others in turn, so that each pair is new evidence for as long as that is possible.
-- Inputs: owners and others(item, rank, value). Null is no value.
with members as (
    select
        value,
        item,
        row_number() over (partition by value order by rank) - 1 as turn,
        count(*) over (partition by value) as size
    from others
),

askers as (
    select
        owners.item,
        owners.value,
        (row_number() over (partition by owners.value order by owners.rank) - 1) % members.size as turn
    from owners
    inner join members on owners.value = members.value and members.turn = 0
)

select
    askers.item,
    members.item as partner
from askers
inner join members on askers.value = members.value and askers.turn = members.turn
