-- One row per item of a sample: in each split and class, those with the lowest draws. Key: item.
-- Inputs: drawn_items(item, rank, split, code, draw); quotas(split, code, quota).
select drawn_items.item
from drawn_items
inner join quotas on drawn_items.split = quotas.split and drawn_items.code = quotas.code
qualify
    row_number() over (partition by drawn_items.split, drawn_items.code order by drawn_items.draw, drawn_items.rank)
    <= quotas.quota
