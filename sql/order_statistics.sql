-- One row per wanted position: the value that stands there, counting from 0, once all are sorted. Key: turn.
-- Inputs: measurements(value); wanted(turn).
with ordered as (
    select
        value,
        row_number() over (order by value) - 1 as turn
    from measurements
)

select
    turn,
    value
from ordered
where turn in (select wanted.turn from wanted)
