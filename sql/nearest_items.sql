-- One row per item, nearest sequence and label that the sequence has: the first partner with both, and as its weight
-- their number. Only the $most commonest labels of a sequence count. No key.
-- Inputs: nearest_sequences(item, target, score); others(item, sequence, rank, label), one row per element.
with labels as (
    select
        sequence,
        arg_min(item, rank) as partner,
        count(*) as weight
    from others
    where sequence in (select nearest_sequences.target from nearest_sequences)
    group by sequence, label
    qualify row_number() over (partition by sequence order by count(*) desc, min(rank) asc) <= $most
)

select
    nearest_sequences.item,
    labels.partner,
    labels.weight,
    nearest_sequences.score
from nearest_sequences
inner join labels on nearest_sequences.target = labels.sequence
