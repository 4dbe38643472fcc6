-- One row per distinct sequence, in the order that numbers them: by the first element that has it, then by its hash.
-- Key: forward. `slot` is its first occurrence in that element.
-- Input: elements(slot, forward), where a slot is item x $width + element.
with firsts as (
    select
        forward,
        min(((slot % $width)::bigint << 32) + slot) as first_occurrence  -- bits 63-32: the element; 31-0: the slot
    from elements
    group by forward
)

select
    forward,
    (first_occurrence & 4294967295)::int as slot
from firsts
order by first_occurrence >> 32, forward
