-- The links as the audit stores them: by item, with the strongest kind first. Key: item, strength.
-- A link counts if any link between the same two items does.
-- Input: links(item, partner, strength, counts, ...).
select * replace (bool_or(counts) over (partition by item, partner) as counts) from links
order by item, strength
