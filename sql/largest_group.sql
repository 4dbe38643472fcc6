-- One row: the family with most members, and their number.
-- Input: members(family).
select
    family,
    count(*) as size
from members
group by family
order by size desc, family asc
limit 1
