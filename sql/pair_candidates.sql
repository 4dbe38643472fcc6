-- One row per item of several sequences and earlier item that it may copy in all of them. Key: item, partner.
-- Those are the first $most that hold a near copy of one element, the same sequences, or the same families.
-- Inputs: item_matches(item, target, containment); other_occurrences(item, sequence, rank);
-- owners and others(item, rank, sequences_key, families_key).
with carriers as (
    select * from other_occurrences
    qualify row_number() over (partition by sequence order by rank) <= $most
),

by_sequences as (
    select * from others
    qualify row_number() over (partition by sequences_key order by rank) <= $most
),

by_families as (
    select * from others
    qualify row_number() over (partition by families_key order by rank) <= $most
)

select
    item_matches.item,
    carriers.item as partner,
    carriers.rank as partner_rank
from carriers
inner join item_matches on carriers.sequence = item_matches.target
where item_matches.containment >= $near
union distinct
select
    owners.item,
    by_sequences.item as partner,
    by_sequences.rank as partner_rank
from by_sequences
inner join owners on by_sequences.sequences_key = owners.sequences_key
union distinct
select
    owners.item,
    by_families.item as partner,
    by_families.rank as partner_rank
from by_families
inner join owners on by_families.families_key = owners.families_key
