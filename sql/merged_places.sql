-- One row per run of places that overlap or touch in one record of a corpus, in the order of the files.
-- Key: file, number, record, record_start.
-- Input: places(file, number, record, record_start, record_end), 0-based and half-open. Regions have no number.
with different as (
    select distinct
        file,
        number,
        record,
        record_start,
        record_end
    from places
),

opened as (
    select
        *,
        coalesce(
            record_start > max(record_end) over (along rows between unbounded preceding and 1 preceding), true
        ) as opens
    from different
    window along as (partition by file, number, record order by record_start, record_end)
),

runs as (
    select
        *,
        sum(opens::integer) over (partition by file, number, record order by record_start, record_end) as run
    from opened
)

select
    file,
    number,
    record,
    min(record_start) as record_start,
    max(record_end) as record_end
from runs
group by file, number, record, run
order by file, number, record, run
