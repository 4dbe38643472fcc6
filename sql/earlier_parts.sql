-- One row per item that an earlier result has, for --keep: the part that it had there. Key: item.
-- A key that the earlier result has in several parts identifies nothing. The full key goes first.
-- Inputs: current_items(item, key, full_key); earlier_items(part, key, full_key).
with by_full_key as (
    select
        full_key,
        min(part) as part
    from earlier_items
    group by full_key
    having min(part) = max(part)
),

by_key as (
    select
        key,
        min(part) as part
    from earlier_items
    group by key
    having min(part) = max(part)
)

select
    current_items.item,
    coalesce(by_full_key.part, by_key.part) as part
from current_items
left join by_full_key on current_items.full_key = by_full_key.full_key
left join by_key on current_items.key = by_key.key
where coalesce(by_full_key.part, by_key.part) is not null
