-- One row per fitted item: its cross-validation fold. Key: item.
-- Whole families go to the $folds folds in turn: the largest first, then by the class and draw of their first member.
-- Input: members(item, family, rank, code, draw).
with families as (
    select
        family,
        count(*) as size,
        arg_min(code, rank) as code,
        arg_min(draw, rank) as draw,
        min(rank) as rank
    from members
    group by family
),

assigned as (
    select
        family,
        ((row_number() over (order by size desc, code asc, draw asc, rank asc) - 1) % $folds)::tinyint as fold
    from families
)

select
    members.item,
    assigned.fold
from members
inner join assigned on members.family = assigned.family
