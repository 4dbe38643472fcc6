-- One row per link between exact copies: each owner's first $partners copies among the others. Key: item, choice.
-- Inputs: owners and others(item, copy_key, first_forward, rank). An item may be in both.
with copies as (
    select
        *,
        row_number() over (partition by copy_key order by rank) as turn,
        count(*) over (partition by copy_key) as copies
    from others
    where copy_key in (select owners.copy_key from owners)
)

select
    owners.item,
    partners.item as partner,
    1::double as score,
    owners.first_forward != partners.first_forward as reverse,
    0::bigint as diagonal,
    row_number() over (partition by owners.item order by partners.turn) as choice,
    partners.copies - (owners.item in (select copies.item from copies))::int as relatives
from owners
inner join copies as partners on owners.copy_key = partners.copy_key and partners.turn <= $partners + 1
where owners.item != partners.item
qualify choice <= $partners
