-- One row per item and sequence that is nearest to it: those that hold most of its k-mers, or else its best homolog.
-- No key.
-- Inputs: item_matches(item, target, shared, containment); homology_links(item, target).
with by_kmers as (
    select
        item,
        target,
        containment as score
    from item_matches
    where shared >= $min_shared
    qualify containment = max(containment) over (partition by item)
)

select * from by_kmers
union all
select
    item,
    target,
    0 as score
from homology_links
where item not in (select by_kmers.item from by_kmers)
