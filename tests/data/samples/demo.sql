-- What `make demo` asks of nan-run.
.mode box

.print
.print 'Which steps went wrong?'
SELECT step, count(*) AS tensors, sum(has_nan) AS with_nan, sum(has_inf) AS with_inf
FROM tensors GROUP BY step;

.print
.print 'Where did that begin, and how did it reach the other ranks?'
SELECT rank, step, seq, op, cause FROM trend_first_nonfinite();

.print
.print 'What went into the earliest of these, and what came out?'
SELECT name, shape, printf('%.3g', max) AS max, printf('%.3g', min) AS min, has_inf
FROM tensors WHERE rank = 2 AND step = 1 AND seq = 48 ORDER BY position;

.print
.print 'How large were the gradients of each layer before that?'
SELECT layer, printf('%.4f', trend_l2(norm)) AS l2, printf('%.4f', trend_median(norm)) AS median
FROM trends WHERE metric = 'parameters_grad' AND rank = 0 AND step = 0 AND layer NOTNULL
GROUP BY layer;
