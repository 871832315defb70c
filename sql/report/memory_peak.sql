-- name: memory_peak
-- What held the memory of the fullest device at its peak. Beyond the 12 largest, the groups of
-- blocks are added up.
WITH blocks AS (
    SELECT *, sum(bytes) OVER (PARTITION BY device) AS device_bytes,
           min(row_number() OVER (PARTITION BY device ORDER BY bytes DESC), 13) AS number
    FROM trend_memory_peak(json_object('ranks', {memory_rank}, 'steps', {steps}))
    WHERE {memory_rank} NOTNULL
), ranked AS (
    SELECT *, dense_rank() OVER (ORDER BY device_bytes DESC, device) AS fullness FROM blocks
)
SELECT rank, device,
       iif(number = 13, '(all others)', ifnull(op, '(taken before the recording)')) AS op,
       iif(number = 13, NULL, module) AS module, iif(number = 13, NULL, source) AS source,
       sum(bytes) / 1e6 AS megabytes, sum(blocks) AS blocks
FROM ranked WHERE fullness = 1 GROUP BY number ORDER BY number;
