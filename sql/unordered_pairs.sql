-- One row per pair that was proposed, however often. Key: query, target.
-- Input: candidates(query, target), with query < target.
select distinct
    query,
    target
from candidates
