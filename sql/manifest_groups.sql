-- One row per item: its group in the manifest, and the size of that. Key: item.
-- A group that lies in several parts counts as one in each. They are numbered from 0, by their lowest ranks.
-- Input: members(item, rank, family, part), where `family` is the lowest rank in the item's group.
with joined as (
    select family
    from members
    where rank != family
),

shares as (
    select
        family,
        part,
        min(rank) as rank,
        count(*) as size
    from members
    where family in (select joined.family from joined)
    group by family, part
)

select
    members.item,
    (dense_rank() over (order by coalesce(shares.rank, members.rank)) - 1)::integer as number,
    coalesce(shares.size, 1)::integer as size
from members
left join shares on members.family = shares.family and members.part = shares.part
