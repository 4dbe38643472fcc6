-- One row per item and region that share a base, with the part that they share. Key: query, record, record_start.
-- Inputs: intervals(item, chromosome, start, stop) and regions(file, number, record, chromosome, record_start,
-- record_end), 0-based and half-open. The regions of one record do not overlap, so an item meets a run of them.
with numbered as (
    select
        *,
        row_number() over (order by record, record_start) as turn
    from regions
),

-- One chromosome may have several names, which are as many records.
spellings as (
    select distinct
        chromosome,
        record
    from regions
),

spelled as (
    select
        intervals.*,
        spellings.record
    from intervals
    inner join spellings on intervals.chromosome = spellings.chromosome
),

met as (
    select
        spelled.*,
        unnest(range(earliest.turn, latest.turn + 1)) as turn
    from spelled
    asof join numbered as earliest on spelled.record = earliest.record and spelled.start < earliest.record_end
    asof join numbered as latest on spelled.record = latest.record and spelled.stop > latest.record_start
)

select
    met.item as query,
    numbered.file,
    numbered.number,
    numbered.record,
    greatest(met.start, numbered.record_start)::bigint as record_start,
    least(met.stop, numbered.record_end)::bigint as record_end,
    null::bigint as query_start,
    null::bigint as query_end,
    (least(met.stop, numbered.record_end) - greatest(met.start, numbered.record_start))
    / (met.stop - met.start) as identity,
    null::boolean as reverse
from met
inner join numbered on met.turn = numbered.turn
