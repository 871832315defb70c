-- name: operator
-- The inputs and outputs of one dumped call, with the largest magnitude of each.
SELECT substr(name, length(op) + 2) AS tensor, role, dtype, shape,
       max(abs(max), abs(min)) AS magnitude, max, min, has_nan, has_inf
FROM main.tensors
WHERE rank = {rank} AND step = {step}
  AND seq IN (SELECT seq FROM main.ops WHERE rank = {rank} AND step = {step} AND op = {subject})
  AND op = {subject}
ORDER BY role = 'output', position;
