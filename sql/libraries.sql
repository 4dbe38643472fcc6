-- One row per pattern of constant segments that at least $least items have, from the commonest. Key: pattern.
-- Input: patterns(pattern), one row per item.
select
    pattern,
    count(*) as items
from patterns
group by pattern
having count(*) >= $least
order by items desc, pattern asc
