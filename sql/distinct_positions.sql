-- One row per position that any row names. Key: position.
-- Input: listed(position).
select distinct position
from listed
