-- One row per link: each item's best $partners partners among its matches of one kind. Key: item, choice.
-- `relatives` counts all the items that the matches stand for.
-- Input: item_matches(item, partner, partner_rank, query, target, reverse, diagonal, copies, score, preference, ...).
with per_partner as (
    select * from item_matches
    qualify row_number() over (
        partition by item, partner
        order by preference desc, query asc, target asc, diagonal asc, reverse asc, score desc
    ) = 1
),

-- Each sequence gives its first carrier before any gives a second, so that many copies of one hide no other relative.
per_sequence as (
    select
        *,
        row_number() over (partition by item, target order by preference desc, partner_rank asc) as turn
    from per_partner
)

select
    * exclude (partner_rank, diagonal, copies, preference, turn),
    diagonal::bigint as diagonal,
    row_number() over (partition by item order by turn asc, preference desc, partner_rank asc) as choice,
    (sum(copies) over (partition by item))::bigint as relatives
from per_sequence
qualify choice <= $partners
