-- One row per element of a seen item and corpus: its best place there. Key: item, corpus, element.
-- An item is seen in a corpus that holds each of its elements. The best place has the most matching bases.
-- Inputs: places(key, file, number, record, record_start, record_end, start, end, identity, reverse),
-- elements(item, element, key, lead) and files(file, corpus). `lead` counts the padding before an element's bases.
with best as (
    select
        places.*,
        files.corpus
    from places
    inner join files on places.file = files.file
    qualify
        row_number() over (
            partition by places.key, files.corpus
            order by
                round(places.identity * (places.record_end - places.record_start)) desc,
                places.file asc, places.number asc, places.record asc, places.record_start asc, places.record_end asc,
                places.reverse asc, places.start asc, places."end" asc, places.identity asc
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
    best.* exclude (key, start, "end"),
    best.start + counted.lead as start,
    best."end" + counted.lead as "end"
from best
inner join counted on best.key = counted.key
qualify count(*) over (partition by counted.item, best.corpus) = counted.wanted
order by counted.item, best.corpus, counted.element
