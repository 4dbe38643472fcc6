-- One row per pair and strand that was proposed, however often. Key: query, target, reverse.
-- Input: candidates(query, target, reverse), with query < target.
select distinct
    query,
    target,
    reverse
from candidates
