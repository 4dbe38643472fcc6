-- One row per item and partner whose label it would copy, from the first of three sources that has any. No key.
-- Inputs, in that order: whole_copies(item, partner, score), for items of several sequences;
-- nearest_items(item, partner, weight, score); interval_links(item, partner, score).
with sources as (
    select
        item,
        partner,
        1 as weight,
        score,
        1 as source
    from whole_copies
    union all
    select
        item,
        partner,
        weight,
        score,
        2 as source
    from nearest_items
    union all
    select
        item,
        partner,
        1 as weight,
        score,
        3 as source
    from interval_links
)

select
    item,
    partner,
    weight,
    score as similarity
from sources
qualify source = min(source) over (partition by item)
