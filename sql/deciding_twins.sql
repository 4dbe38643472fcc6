-- One row per item that has a twin: its most similar one among those with the commonest label. Key: item.
-- Input: twin_items(item, partner, partner_rank, identity, code, partner_code).
with voted as (
    select
        *,
        count(*) over (partition by item, partner_code) as votes
    from twin_items
)

select
    item,
    partner,
    identity as score,
    code,
    partner_code
from voted
qualify row_number() over (partition by item order by votes desc, identity desc, partner_rank asc) = 1
