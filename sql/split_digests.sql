-- One row per item: the digest that orders the items of a class for the baseline's split. Key: item.
-- Input: labelled_items(item, letters, label).
select
    item,
    md5(replace(lower(letters), ' ', '') || '|' || label) as digest
from labelled_items
