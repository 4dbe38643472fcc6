-- One row: how many different values there are.
-- Input: listed(value).
select count(distinct value) as distinct_values from listed
