-- Mann-Whitney counts between the positives and negatives that share a genome and a stratum.
-- One row per genome. Key: genome.
-- Input: ranked(genome, stratum, positive, doubled_rank), one row per item. The last is 2 x its midrank in its genome
-- and stratum, minus 1.
-- Both counts are doubled, so that a tie, which is half a win, stays an integer.
with cells as (
    select
        genome,
        count(*) as items,
        sum(positive::integer) as positives,
        sum(doubled_rank::bigint * positive::integer) as rank_sum
    from ranked
    group by genome, stratum
)

select
    genome,
    sum(rank_sum - positives * positives)::bigint as doubled_wins,
    sum(2 * positives * (items - positives))::bigint as doubled_pairs
from cells
group by genome
