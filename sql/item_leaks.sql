-- One row per item that has a link: the strongest kind that counts, and what its other links say. Key: item.
-- The partner is that link's, or else that of the strongest harmless one.
-- Input: links(item, partner, kind, strength, score, counts), with one row per item and kind.
select
    item,
    arg_min(kind, strength) filter (where counts) as kind,
    arg_min(partner, (not counts, strength)) as partner,
    bit_or(1 << strength) as kinds,  -- bit n is set for the kind of strength n
    max(score) filter (where kind = $aligned_kind) as identity
from links
group by item
