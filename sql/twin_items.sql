-- From twin sequences to twin items: one row per item, twin of its sequence and partner, both ways. No key.
-- Of the items that have the twin, the first of each split and class is a partner and stands for its `copies`.
-- Inputs: twins(query, target, reverse, identity); occurrences(item, sequence, rank, split, code), one row per element.
with directed as (
    select
        unnest([twins.query, twins.target]) as query,
        unnest([twins.target, twins.query]) as target,
        twins.reverse,
        twins.identity
    from twins
    qualify
        row_number() over (partition by twins.query, twins.target order by twins.identity desc, twins.reverse asc) = 1
),

carriers as (
    select * from occurrences
    where sequence in (select directed.query from directed)
),

partners as (
    select
        sequence,
        code,
        arg_min(item, rank) as item,
        min(rank) as rank,
        count(*) as copies
    from carriers
    group by sequence, split, code
)

select
    carriers.item,
    partners.item as partner,
    partners.rank as partner_rank,
    directed.query,
    directed.target,
    directed.identity,
    directed.reverse,
    0 as diagonal,
    partners.copies,
    carriers.code,
    partners.code as partner_code
from directed
inner join carriers on directed.query = carriers.sequence
inner join partners on directed.target = partners.sequence
where carriers.item != partners.item
