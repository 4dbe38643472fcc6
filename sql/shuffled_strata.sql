-- The rows of group_strata, with the groups in the random order in which they get their parts. Key: family, stratum.
-- Input: group_strata(family, stratum, items, draw), where each group has a draw of its own.
select
    family,
    stratum,
    items
from group_strata
order by draw, stratum
