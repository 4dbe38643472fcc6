-- One row per pair of sequences, as the first item that has each, unless that is one item. No key.
-- Inputs: pairs(query, target); carriers(item, rank, value), where the value is a sequence of the item.
with firsts as (
    select
        value as sequence,
        arg_min(item, rank) as item
    from carriers
    where value in (select unnest([pairs.query, pairs.target]) from pairs)
    group by value
)

select
    queries.item,
    targets.item as partner
from pairs
inner join firsts as queries on pairs.query = queries.sequence
inner join firsts as targets on pairs.target = targets.sequence
where queries.item != targets.item
