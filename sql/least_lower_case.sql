-- One row per element that has the fewest lower-case letters of all its copies; a hash settles ties. Key: slot.
-- Input: elements(slot, forward, lower, pattern), where the pattern is a hash of which letters are lower case.
select
    slot,
    forward
from elements
qualify rank() over (partition by forward order by lower, pattern) = 1
