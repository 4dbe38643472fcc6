-- One row per item that has a twin with another label. Key: item.
-- Input: twin_items(item, code, partner_code), where an unknown label has the code -1.
select distinct item
from twin_items
where code != partner_code and code >= 0 and partner_code >= 0
