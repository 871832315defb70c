-- Format 1, continued: findings.

-- name: format_1_findings
