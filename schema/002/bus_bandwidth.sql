-- name: format_2_bus_bandwidth
-- Each load, merge and migration derives these two.
ALTER TABLE main.comm_ops ADD COLUMN group_size INTEGER;
ALTER TABLE main.comm_ops ADD COLUMN bus_gb_per_s REAL;
