-- What makes a file of format 1 read as one of format 2, with nothing written to it.

CREATE TEMP VIEW streams AS SELECT *, 0 AS set_aside FROM main.streams;
CREATE TEMP TABLE bar_blocks (stream, last, checksum, rows);
CREATE TEMP TABLE forecast_blocks (record, last, checksum, rows);
CREATE TEMP TABLE fills (record, time, "before", "after", bid, ask, fee_bps);
CREATE TEMP TABLE misses (record, time);
CREATE TEMP TABLE funding (stream, time, rate);
CREATE TEMP TABLE notes (key, value);
