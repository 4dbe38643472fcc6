-- From matches between sequences to matches between items: one row per match, owner item that has the one sequence and
-- partner that has the other. No key. The partners are the first $partners + 1 carriers of a sequence, the item itself
-- aside. Where $partners is 1, no owner may be among the others, and only the first carrier is a partner.
-- `copies` counts the items that a row stands for, so that its sum is the number of the item's relatives.
-- Inputs: matches(query, target, ...), whose owner is the target when $per_target and else the query;
-- owners and others(item, sequence, rank), one row per element of an item.
with carriers as (
    select
        sequence,
        item,
        rank,
        dense_rank() over (partition by sequence order by rank) as turn
    from others
    where sequence in (select if($per_target, matches.query, matches.target) from matches)
),

totals as (
    select
        sequence,
        max(turn) as carriers
    from carriers
    group by sequence
),

partners as (
    select distinct
        carriers.*,
        totals.carriers
    from carriers
    inner join totals on carriers.sequence = totals.sequence
    where carriers.turn <= if($partners > 1, $partners + 1, 1)
),

own_turns as (
    select distinct
        sequence,
        item,
        turn
    from carriers
    where $partners > 1
)

select
    matches.*,
    owners.item,
    partners.item as partner,
    partners.rank as partner_rank,
    -- The last partner that is kept stands for the carriers after it, the item itself aside.
    case
        when partners.turn = if($partners > 1, $partners + if(own_turns.turn = $partners + 1, 0, 1), 1)
            then partners.carriers - partners.turn + if(own_turns.turn > partners.turn, 0, 1)
        else 1
    end as copies
from owners
inner join matches on owners.sequence = if($per_target, matches.target, matches.query)
inner join partners on if($per_target, matches.query, matches.target) = partners.sequence
left join own_turns on owners.item = own_turns.item and partners.sequence = own_turns.sequence
where owners.item != partners.item
