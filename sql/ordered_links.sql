-- The links as the audit stores them: by item, with the strongest kind first. Key: item, kind.
-- Input: links(item, strength, ...).
select * from links
order by item, strength
