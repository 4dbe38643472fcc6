-- The places of a corpus that hold an element of one task's items, where several tasks shared the scan. No key.
-- Inputs: places(key, ...) and elements(key, ...).
select places.* exclude (key)
from places
semi join elements on places.key = elements.key
