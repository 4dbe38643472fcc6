-- One row per kind of link: the pairs of items that it links, from whichever end each was found. Key: kind.
-- Input: links(item, partner, kind).
with pairs as (
    select distinct
        kind,
        least(item, partner) as one,
        greatest(item, partner) as other
    from links
)

select
    kind,
    count(*) as pairs
from pairs
group by kind
order by kind
