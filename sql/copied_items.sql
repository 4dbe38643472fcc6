-- One row per item that copies an earlier one in every element: the one that it copies best. Key: item.
-- Input: scored_pairs(item, partner, partner_rank, score).
select
    item,
    partner,
    score
from scored_pairs
where score >= $near
qualify row_number() over (partition by item order by score desc, partner_rank asc) = 1
