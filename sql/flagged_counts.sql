-- From flagged items to the counts that a check reports: one row per class, and one for all items, whose class is null.
-- Key: class. With $multilabel, an item counts for each of its classes.
-- Inputs: population(item, label); flagged(item), which may name an item twice, or one outside the population.
with per_label as (
    select
        label,
        count(*) as items,
        count(*) filter (where item in (select flagged.item from flagged)) as flagged
    from population
    group by label
),

per_class as (
    select
        items,
        flagged,
        unnest(list_append(if($multilabel, string_split(label, ';'), [coalesce(label, '')]), null)) as class
    from per_label
)

select
    class,
    sum(items)::bigint as items,
    sum(flagged)::bigint as flagged
from per_class
where class is distinct from ''
group by class
