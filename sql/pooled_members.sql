-- One row per item of a pooled task that has any of the given elements. Key: task, item.
-- Input: elements(task, member).
select distinct
    task,
    member as item
from elements
