-- One row per sequence whose list of candidates was full, and of which some have now joined its group. Key: query.
-- Input: candidates(query, choice, joined).
select query
from candidates
group by query
having max(choice) >= $keep and bool_or(joined)
