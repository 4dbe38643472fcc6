-- One row per element of a seen item and corpus: its best place there. Key: item, corpus, element.
-- An item is seen in a corpus that holds each of its elements. The best place has the most matching bases.
-- Inputs: places(query, file, number, record, record_start, record_end, query_start, query_end, identity, reverse),
-- elements(item, element, query, lead) and files(file, corpus). `lead` counts the padding before an element's bases.
with best as (
    select
        places.*,
        files.corpus
    from places
    inner join files on places.file = files.file
    qualify
        row_number() over (
            partition by places.query, files.corpus
            order by
                round(places.identity * (places.record_end - places.record_start)) desc,
                places.file asc, places.number asc, places.record asc, places.record_start asc, places.record_end asc,
                places.reverse asc, places.query_start asc, places.query_end asc, places.identity asc
        ) = 1
),

counted as (
    select
        *,
        count(*) over (partition by item) as wanted
    from elements
)

select
    counted.item,
    counted.element,
    best.corpus,
    best.file,
    best.number,
    best.record,
    best.record_start,
    best.record_end,
    best.identity,
    best.reverse,
    best.query_start + counted.lead as query_start,
    best.query_end + counted.lead as query_end
from best
inner join counted on best.query = counted.query
qualify count(*) over (partition by counted.item, best.corpus) = counted.wanted
order by counted.item, best.corpus, counted.element
