-- A cell holds the sequences of one length and base count. One row per cell and class: its `size` in sequences. Those
-- of one family count once, and not at all if their classes differ. Key: cell, code.
-- Cells are named by a hash, so the first $most rows are a random sample of them.
-- Input: members(cell, length, gc, at_skew, cg_skew, family, code).
with families as (
    select
        cell,
        min(length) as length,
        min(gc) as gc,
        min(at_skew) as at_skew,
        min(cg_skew) as cg_skew,
        min(code) as code
    from members
    group by cell, family
    having min(code) = max(code)
)

select
    cell,
    code,
    min(length) as length,
    min(gc) as gc,
    min(at_skew) as at_skew,
    min(cg_skew) as cg_skew,
    count(*) as size
from families
group by cell, code
order by cell, code
limit $most
