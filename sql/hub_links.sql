-- One row per link to a hub, which is a partner of at least $least items. The hub becomes the `item`. No key.
-- Input: links(item, partner, kind).
with hubs as (
    select partner
    from links
    group by partner
    having count(distinct item) >= $least
)

select
    links.partner as item,
    links.item as partner,
    links.kind
from links
inner join hubs on links.partner = hubs.partner
