-- One row per item that has a link: its strongest kind with that partner, and what its other links say. Key: item.
-- Input: links(item, partner, kind, strength, score), with one row per item and kind.
select
    item,
    arg_min(kind, strength) as kind,
    arg_min(partner, strength) as partner,
    bit_or(1 << strength) as kinds,  -- bit n is set for the kind of strength n
    max(score) filter (where kind = $aligned_kind) as identity
from links
group by item
