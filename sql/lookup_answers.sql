-- One row per item with a labelled partner: the lookup's answer, and the first partner. Key: item.
-- The answer is the partners' mean value for $regression, and else the code of their majority class.
-- Input: lookup_partners(item, partner, weight, similarity, rank, code, value).
with votes as (
    select
        item,
        code,
        sum(weight) as weight,
        -- In order, so that threads change no digit.
        sum(weight * value::double order by weight * value::double) as total,
        max(similarity) as similarity,
        arg_min(partner, rank) as partner,
        min(rank) as rank
    from lookup_partners
    group by item, code
)

select
    item,
    if($regression, total / weight, code) as answer,
    similarity,
    arg_min(partner, rank) over (partition by item) as partner
from votes
qualify row_number() over (partition by item order by weight desc, rank asc) = 1
