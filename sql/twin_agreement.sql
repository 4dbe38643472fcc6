-- One row: the labelled pairs of twins, those whose labels agree, and how many of them can be independent.
-- Copies of a sequence with the same label count once.
-- Input: twin_items(query, target, code, partner_code), where an unknown label has the code -1.
with pairs as (
    select distinct
        query,
        target,
        code,
        partner_code
    from twin_items
    where query < target and code >= 0 and partner_code >= 0
)

select
    count(*) as pairs,
    count(*) filter (where code = partner_code) as agreeing,
    least(count(distinct query), count(distinct target)) as independent
from pairs
