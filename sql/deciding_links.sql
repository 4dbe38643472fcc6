-- One row per item that has a link: its strongest that counts, or else its strongest. Key: item. For overlap.dev.
-- Input: links(item, strength, counts, ...), with one row per item and kind.
select * from links
qualify row_number() over (partition by item order by counts desc, strength asc) = 1
