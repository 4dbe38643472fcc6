-- The links that are left after some were set aside, numbered anew: up to $partners per item. Key: item, choice.
-- Input: links(item, choice, relatives, ...).
select
    links.* replace (
        row_number() over (partition by links.item order by links.choice) as choice,
        count(*) over (partition by links.item) as relatives
    )
from links
qualify row_number() over (partition by links.item order by links.choice) <= $partners
