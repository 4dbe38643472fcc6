-- The places of a corpus that hold an element of one task's items, where several tasks shared the scan. No key.
-- Inputs: places(query, ...) and elements(query, ...).
select * exclude (query)
from places
where query in (select elements.query from elements)
