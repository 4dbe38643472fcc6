-- One row per item that an earlier result has, for --keep: which earlier item it is, and that one's part. Key: item.
-- Items with the same key are paired one to one, so each part gets as many as it had, and further copies are new.
-- Inputs: current_items(item, rank, key); earlier_items(item, part, key).
with current_copies as (
    select
        item,
        key,
        row_number() over (partition by key order by rank) as copy_number
    from current_items
),

earlier_copies as (
    select
        item,
        part,
        key,
        row_number() over (partition by key order by item) as copy_number
    from earlier_items
)

select
    current_copies.item,
    earlier_copies.item as earlier_item,
    earlier_copies.part
from current_copies
inner join earlier_copies
    on current_copies.key = earlier_copies.key and current_copies.copy_number = earlier_copies.copy_number
