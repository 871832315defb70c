-- name: flame
-- One step of one rank, by module and call: the time that each call took itself, and that of the
-- tasks that it launched. Beyond the 400 longest, the calls are added up without a name.
WITH calls AS (
    SELECT is_backward, module_path, iif(kind IN ('python', 'step'), '(Python)', name) AS call,
           max(total(self_ns), 0) AS host_ns, total(self_device_ns) AS device_ns
    FROM trend_calls(json_object('ranks', {rank}, 'steps', nullif({step}, -1))) WHERE step = {step}
    GROUP BY 1, 2, 3
), ranked AS (
    SELECT *, row_number() OVER (ORDER BY host_ns + device_ns DESC) <= 400 AS is_long FROM calls
)
SELECT is_backward, iif(is_long, module_path, NULL) AS module_path,
       iif(is_long, call, NULL) AS call, sum(host_ns) / 1e6 AS host_ms, sum(device_ns) / 1e6 AS device_ms
FROM ranked GROUP BY 1, 2, 3;
