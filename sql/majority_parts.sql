-- One row per item that must move, so that its group lies in the part where most of it is. Key: item.
-- The first of equal parts wins. A group with a barred item goes to $train instead of $test.
-- Input: members(item, rank, family, part, barred), where `family` is the lowest rank in the item's group.
with joined as (
    select family
    from members
    where rank != family
),

votes as (
    select
        family,
        part,
        count(*) as items,
        bool_or(barred) as barred
    from members
    where family in (select joined.family from joined)
    group by family, part
),

majorities as (
    select
        family,
        if(part = $test and bool_or(barred) over (partition by family), $train, part)::tinyint as home
    from votes
    qualify row_number() over (partition by family order by items desc, part asc) = 1
)

select
    members.item,
    majorities.home as part
from members
inner join majorities on members.family = majorities.family
where members.part != majorities.home
