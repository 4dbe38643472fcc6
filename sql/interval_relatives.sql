-- One row per link between intervals that share a base, for up to $partners partners of an owner. Key: item, choice.
-- The first choice is given. The rest cover most of the owner, out of the earlier ones that reach furthest and the
-- first later ones. `relatives` counts all that overlap it: those that start before its end, less those that end
-- before its start.
-- Inputs: owners and others(item, chromosome, start, stop, turn), of which an item may be in both;
-- first_links(item, partner), from interval_links.
with along as (
    select
        chromosome,
        turn,
        arg_max(item, (stop, turn), $partners) over (chromosomes rows unbounded preceding) as furthest,
        list(item) over (chromosomes rows between current row and $partners following) as next_ones
    from others
    window chromosomes as (partition by chromosome order by turn)
),

candidates as (
    select
        owners.item,
        unnest(along.furthest) as partner
    from owners
    asof inner join along on owners.chromosome = along.chromosome and owners.turn > along.turn
    union all
    select
        owners.item,
        unnest(along.next_ones) as partner
    from owners
    asof inner join along on owners.chromosome = along.chromosome and owners.turn < along.turn
),

starts as (
    select
        chromosome,
        start,
        count(*) over (partition by chromosome order by start) as so_far
    from others
),

stops as (
    select
        chromosome,
        stop,
        count(*) over (partition by chromosome order by stop) as so_far
    from others
),

counted as (
    select
        owners.item,
        owners.start,
        owners.stop,
        starts.so_far - coalesce(stops.so_far, 0) - (owners.item in (select others.item from others))::int as relatives
    from owners
    asof inner join starts on owners.chromosome = starts.chromosome and owners.stop > starts.start
    asof left join stops on owners.chromosome = stops.chromosome and owners.start >= stops.stop
),

scored as (
    select
        counted.item,
        candidates.partner,
        (least(counted.stop, others.stop) - greatest(counted.start, others.start))
        / (counted.stop - counted.start) as score,
        (counted.start - others.start)::bigint as diagonal,
        counted.relatives,
        others.turn,
        candidates.partner = first_links.partner as is_first
    from candidates
    inner join counted on candidates.item = counted.item
    inner join others on candidates.partner = others.item
    inner join first_links on candidates.item = first_links.item
)

select
    item,
    partner,
    score,
    false as reverse,
    diagonal,
    row_number() over (partition by item order by is_first desc, score desc, turn asc) as choice,
    relatives
from scored
where score > 0
qualify choice <= $partners
