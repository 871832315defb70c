-- Format 1, continued: comparison.

-- name: format_1_comparison
