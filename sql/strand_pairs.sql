-- One row per sequence whose reverse complement is another sequence: that one. Key: query.
-- Input: sequences(sequence, canonical), where only the two strands of a sequence share the hash `canonical`.
with pairs as (
    select
        min(sequence) as low,
        max(sequence) as high
    from sequences
    group by canonical
    having low < high
)

select
    unnest([low, high]) as query,
    unnest([high, low]) as target
from pairs
