-- One row per pair of sequences, as proposed by the side that chose it earlier. Key: the pair, in either order.
-- Input: candidates(query, target, choice, reverse, diagonal, one_diagonal).
select
    query,
    target,
    choice,
    reverse,
    diagonal,
    one_diagonal
from candidates
qualify row_number() over (partition by least(query, target), greatest(query, target) order by choice, query) = 1
