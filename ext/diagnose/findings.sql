-- The statements of trend_findings.

-- name: list_findings
SELECT json_group_array(json_object('severity', severity, 'kind', kind, 'rank', rank, 'step', step,
                                    'subject', subject, 'message', message, 'query', query))
FROM trend_diagnose()

-- name: save_findings
INSERT INTO main.findings (severity, kind, rank, step, subject, message, query)
SELECT value ->> 'severity', value ->> 'kind', value ->> 'rank', value ->> 'step',
       value ->> 'subject', value ->> 'message', value ->> 'query'
FROM json_each(?1)
