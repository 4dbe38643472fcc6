-- One row per item and sequence that is nearest to it: those that hold most of its k-mers, or else its best homolog,
-- or else its best distant relative. No key.
-- Inputs: item_matches(item, target, shared, containment); homology_links and distant_links(item, target).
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
union all
select
    item,
    target,
    0 as score
from distant_links
where
    item not in (select by_kmers.item from by_kmers)
    and item not in (select homology_links.item from homology_links)
