-- One row per owner that shares its value with one of the others: the first of those, unless that is itself.
-- No key, as an item may have several values. Values that fewer than $least of the others have are passed over.
-- Inputs: owners(item, value); others(item, rank, value).
with firsts as (
    select
        value,
        arg_min(item, rank) as partner
    from others
    group by value
    having count(*) >= $least
)

select
    owners.item,
    firsts.partner
from owners
inner join firsts on owners.value = firsts.value
where owners.item != firsts.partner
