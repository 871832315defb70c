-- Format 1, continued: checks.

-- name: format_1_checks
