-- A cell holds the distinct sequences of one length and base count. One row per size of cell and number of its
-- sequences in class 1: how many cells are like that. Key: size, ones. A sequence with both labels is left out.
-- Input: members(forward, base_count_key, code), with the codes 0 and 1.
with sequences as (
    select
        any_value(base_count_key) as cell,
        min(code) as code
    from members
    group by forward
    having min(code) = max(code)
),

cells as (
    select
        count(*) as size,
        sum(code)::bigint as ones
    from sequences
    group by cell
)

select
    size,
    ones,
    count(*) as cells
from cells
group by size, ones
order by size, ones
