-- One row per item that has links: the part that most of them lead to, and the number of `parts` that any lead to.
-- Key: item. The first of equal parts wins. `partner` and `kind` are those of its strongest link to that part.
-- Input: links(item, partner, kind, part), where `part` is that of the partner.
with per_part as (
    select
        item,
        part,
        count(*) as links,
        arg_min(partner, (kind::bigint << 32) + partner) as partner,
        min(kind) as kind
    from links
    group by item, part
)

select
    item,
    part,
    partner,
    kind,
    count(*) over (partition by item) as parts
from per_part
qualify row_number() over (partition by item order by links desc, part asc) = 1
