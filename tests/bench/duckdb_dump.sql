-- One row for each tensor. The types are declared, which spares DuckDB guessing them.
CREATE TYPE tensor AS STRUCT(dtype VARCHAR, shape BIGINT[], "Max" DOUBLE, "Min" DOUBLE,
                             "Mean" DOUBLE, "Norm" DOUBLE, requires_grad BOOLEAN);
CREATE TABLE loaded AS
WITH entries AS (
    SELECT filename, unnest(map_entries(data)) AS entry
    FROM read_json(getvariable('folder') || '/*/*/dump.json', filename = true,
                   columns = {data: 'MAP(VARCHAR, STRUCT(input_args tensor[], input tensor[],
                              output tensor[], weight tensor[], parameters MAP(VARCHAR, tensor)))'})
),
arguments AS (
    SELECT filename, entry.key AS op,
           unnest(list_concat(entry.value.input_args, entry.value.input, entry.value.output,
                              entry.value.weight, map_values(entry.value.parameters))) AS tensor
    FROM entries
)
SELECT filename, op, tensor.* FROM arguments WHERE tensor.dtype NOTNULL;
