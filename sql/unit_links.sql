-- One row per pair of the given units that links join: how many do. Key: one, other.
-- Inputs: links(one, other), with the unit at each end; units(unit), which has both ends of a link or neither.
select
    one,
    other,
    count(*) as links
from links
where one != other and one in (select units.unit from units)
group by one, other
