-- One row per wanted category, by its number, fold and class: its fitted items. Key: category, fold, class.
-- For regression the class is -1, and `total` is the sum of the values. They are scaled to whole numbers, so that the
-- order of the sum cannot show. With a $label of a multi-label task, the class says whether the item has that one.
-- Inputs: members(category, fold, code, label, scaled_value); wanted(category, number).
select
    wanted.number as category,
    members.fold,
    if($label is null, members.code, list_contains(string_split(members.label, ';'), $label)::int) as class,
    count(*) as items,
    sum(members.scaled_value)::double as total
from members
inner join wanted on members.category = wanted.category
group by all
order by all
