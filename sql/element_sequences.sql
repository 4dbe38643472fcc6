-- One row per informative element of an item: its distinct sequence, and whether it stands for that. Key: slot.
-- Inputs: elements(slot, forward); distinct_sequences(sequence, forward, slot).
select
    elements.slot,
    distinct_sequences.sequence,
    elements.slot = distinct_sequences.slot as is_first
from elements
inner join distinct_sequences on elements.forward = distinct_sequences.forward
