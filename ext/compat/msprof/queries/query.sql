-- `msprof query`, whose rows are printed, and `msprof import --cluster`. ?1 is the collection's name.

-- name: query_folders
-- One row per folder and model, with the five longest iterations.
WITH ranked AS (
    SELECT device, model, number, count(*) OVER (PARTITION BY device, model) AS count,
           row_number() OVER (PARTITION BY device, model ORDER BY dur_ns DESC, number) AS place
    FROM iterations
), models AS (
    SELECT device, model, count, group_concat(number) AS longest
    FROM (SELECT * FROM ranked WHERE place <= 5 ORDER BY device, model, place) GROUP BY device, model
)
SELECT job AS "Job Info", ifnull(f.device, '') AS "Device ID", name AS "Dir Name", date AS "Collection Time",
       model AS "Model ID", count AS "Iteration Number", longest AS "Top Time Iteration",
       ifnull(rank, -1) AS "Rank ID"
FROM folders AS f LEFT JOIN models AS m ON m.device IS f.device AND name IS NOT 'host'
ORDER BY f.device, model

-- name: query_cluster
SELECT ifnull(rank, -1) AS "Rank ID", device AS "Device ID", ?1 || '/' || name AS "Dir Name",
       job AS "Job Info", date AS "Collection Time"
FROM folders WHERE device NOTNULL ORDER BY device

-- name: query_steps
-- ?2 and ?3 are a model and an iteration, or NULL.
SELECT (SELECT rank FROM collection) AS "Rank ID", device AS "Device ID", model AS "Model ID",
       number AS "Iteration ID", stamp(start_ns) AS "Iteration Start(us)", dur_ns / 1e3 AS "Iteration Time(us)"
FROM iterations WHERE ?2 ISNULL OR (model, number) = (?2, ?3) ORDER BY device, model, number

-- name: query_communication
SELECT (SELECT rank FROM collection) AS "Rank ID", key AS "Op Name", dur_ns / 1e6 AS "Elapse Time(ms)",
       transit_ns / 1e6 AS "Transit Time(ms)", wait_ns / 1e6 AS "Wait Time(ms)",
       sync_ns / 1e6 AS "Synchronization Time(ms)", idle_ns / 1e6 AS "Idle Time(ms)"
FROM op_times ORDER BY id = 0, start_ns

-- name: query_matrix
SELECT (SELECT rank FROM collection) AS "Rank ID", key AS "Op Name", src AS "Src Rank", dst AS "Dst Rank",
       transport AS "Transport Type", mb AS "Transit Size(MB)", ms AS "Transit Time(ms)",
       gb_per_s AS "Bandwidth(GB/s)"
FROM op_times JOIN op_links ON op = id ORDER BY id = 0, start_ns, src, dst

-- name: add_cluster_ranks
-- This and the next are printf formats, which take the collection's name.
CREATE TABLE IF NOT EXISTS output.ClusterRank (job_info TEXT, device_id INTEGER, collection_time TEXT,
                                               rank_id INTEGER, dir_name TEXT);
INSERT INTO ClusterRank SELECT job, device, date, ifnull(rank, -1), %Q FROM folders WHERE device NOTNULL;

-- name: add_cluster_steps
CREATE TABLE IF NOT EXISTS output.ClusterStepTrace (rank_id INTEGER, device_id INTEGER, model_id INTEGER,
                                                    iteration_id INTEGER, start_ns INTEGER, dur_ns INTEGER,
                                                    dir_name TEXT);
INSERT INTO ClusterStepTrace
SELECT (SELECT rank FROM collection), device, model, number, start_ns, dur_ns, %Q FROM iterations;
