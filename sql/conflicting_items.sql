-- One row per item whose sequence also occurs with another class. Key: item.
-- Input: members(item, strand_key, code).
with mixed as (
    select strand_key
    from members
    group by strand_key
    having min(code) != max(code)
)

select members.item
from members
semi join mixed on members.strand_key = mixed.strand_key
