-- One row per item that has any link: its strongest, and among equals the one to the first partner. Key: item.
-- Input: links(item, partner, kind), where the strongest kind has the lowest number.
select
    item,
    partner,
    kind
from links
qualify row_number() over (partition by item order by kind, partner) = 1
