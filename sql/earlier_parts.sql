-- One row per item that an earlier result has, for --keep: the part that it had there. Key: item.
-- A key that the earlier result has in several parts identifies nothing. The full key goes first.
-- Once a full key has found an item, others with its key are new copies of it.
-- Inputs: current_items(item, key, full_key); earlier_items(part, key, full_key).
with by_full_key as (
    select
        full_key,
        min(part) as part
    from earlier_items
    group by full_key
    having min(part) = max(part)
),

found as (
    select distinct current_items.key
    from current_items
    inner join by_full_key on current_items.full_key = by_full_key.full_key
),

by_key as (
    select
        earlier_items.key,
        min(earlier_items.part) as part
    from earlier_items
    left join found on earlier_items.key = found.key
    where found.key is null
    group by earlier_items.key
    having min(earlier_items.part) = max(earlier_items.part)
)

select
    current_items.item,
    coalesce(by_full_key.part, by_key.part) as part
from current_items
left join by_full_key on current_items.full_key = by_full_key.full_key
left join by_key on current_items.key = by_key.key
where coalesce(by_full_key.part, by_key.part) is not null
