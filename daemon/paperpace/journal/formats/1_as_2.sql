-- What makes a file of format 1 read as one of format 2, with nothing written to it.
-- A learner that has failed loses its state, which holds its error and so perhaps a secret.

CREATE TEMP VIEW streams AS SELECT *, 0 AS set_aside FROM main.streams;
CREATE TEMP VIEW records AS
    SELECT id, stream, strategy, recipe_in_2(recipe) AS recipe,
        iif(probability IS NULL, NULL, learner) AS learner, time AS learned
    FROM main.records LEFT JOIN main.forecasts
        ON record = id AND time = (SELECT max(time) FROM main.forecasts WHERE record = id);
CREATE TEMP VIEW checkpoints AS
    SELECT stream, plan_in_2(plan) AS plan, records, summary_in_2(summary, plan) AS summary,
        x'' AS state
    FROM main.checkpoints;
CREATE TEMP TABLE bar_blocks (stream, last, checksum, rows);
CREATE TEMP TABLE forecast_blocks (record, last, checksum, rows);
CREATE TEMP TABLE fills (record, time, "before", "after", bid, ask, fee_bps);
CREATE TEMP TABLE misses (record, time);
CREATE TEMP TABLE funding (stream, time, rate);
CREATE TEMP TABLE notes (key, value);
