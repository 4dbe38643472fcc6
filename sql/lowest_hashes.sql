-- One row for each of the $most distinct sequences of an element with the lowest hashes, in that order: an item that
-- has it. Key: item.
-- Input: elements(slot, forward), where a slot is item x $width + element.
select (min(slot) // $width)::int as item
from elements
where slot % $width = $element
group by forward
order by forward
limit $most
