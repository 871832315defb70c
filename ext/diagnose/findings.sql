-- The statements of trend_findings.

-- name: list_findings
SELECT json_group_array(json_object('severity', severity, 'kind', kind, 'rank', rank, 'step', step,
                                    'subject', subject, 'message', message, 'query', query))
FROM trend_diagnose(json_remove(?1, '$.save'))

-- name: save_findings
INSERT INTO main.findings (severity, kind, rank, step, subject, message, query)
SELECT json_extract(value, '$.severity'), json_extract(value, '$.kind'),
       json_extract(value, '$.rank'), json_extract(value, '$.step'),
       json_extract(value, '$.subject'), json_extract(value, '$.message'),
       json_extract(value, '$.query')
FROM json_each(?1)
