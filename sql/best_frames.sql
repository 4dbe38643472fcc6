-- One row per diagonal that is worth aligning with gaps. Key: owner, choice.
-- Each pair keeps its best diagonal, and each owner its best $keep pairs.
-- Input: diagonals(query, target, reverse, diagonal, owner, anchor, backward, ungapped).
with per_pair as (
    select * from diagonals
    qualify row_number() over (
        partition by query, target order by ungapped desc, anchor asc, diagonal asc, reverse asc
    ) = 1
)

select
    *,
    row_number() over (partition by owner order by ungapped desc, query asc, target asc)::int as choice
from per_pair
qualify choice <= $keep
