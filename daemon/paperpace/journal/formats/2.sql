-- Times are Unix milliseconds, and a bar's time is when it opens.
-- Bars, revisions, forecasts, fills, misses and funding are never changed or removed.

CREATE TABLE streams (
    id INTEGER PRIMARY KEY,
    exchange TEXT NOT NULL,
    symbol TEXT NOT NULL,
    timeframe TEXT NOT NULL,
    set_aside INTEGER NOT NULL DEFAULT 0, -- 0 while in use, and n after the stream's nth reset
    UNIQUE (exchange, symbol, timeframe, set_aside)
);

-- The newest bars. Older ones move to bar_blocks, which is many times faster to read.
CREATE TABLE bars (
    stream INTEGER NOT NULL REFERENCES streams,
    time INTEGER NOT NULL,
    open REAL NOT NULL,
    high REAL NOT NULL,
    low REAL NOT NULL,
    close REAL NOT NULL,
    volume REAL NOT NULL,
    PRIMARY KEY (stream, time)
) WITHOUT ROWID;

CREATE TABLE bar_blocks (
    stream INTEGER NOT NULL REFERENCES streams,
    last INTEGER NOT NULL, -- the time of its last row
    checksum INTEGER NOT NULL, -- CRC-32 of the rows
    rows BLOB NOT NULL, -- the columns of bars from time on, each 8 bytes and little-endian
    UNIQUE (stream, last)
);

-- The first other version that the exchange gave of a bar after it was used.
CREATE TABLE revisions (
    stream INTEGER NOT NULL REFERENCES streams,
    time INTEGER NOT NULL,
    open REAL NOT NULL,
    high REAL NOT NULL,
    low REAL NOT NULL,
    close REAL NOT NULL,
    volume REAL NOT NULL,
    PRIMARY KEY (stream, time)
) WITHOUT ROWID;

-- The forecasts and the forward account of one strategy on one stream, under one recipe.
CREATE TABLE records (
    id INTEGER PRIMARY KEY,
    stream INTEGER NOT NULL REFERENCES streams,
    strategy TEXT NOT NULL,
    recipe TEXT NOT NULL, -- JSON: the method's version and the settings that affect forecasts
    learner BLOB, -- the newest state that it could save
    learned INTEGER -- the time of the last bar that this state has seen
);
CREATE INDEX records_of_stream ON records (stream, strategy);

-- The newest forecasts. Older ones move to forecast_blocks.
CREATE TABLE forecasts (
    record INTEGER NOT NULL REFERENCES records,
    time INTEGER NOT NULL, -- of the bar that it was made from; it is for the next
    probability REAL, -- null while the strategy has failed
    drift REAL,
    made INTEGER NOT NULL, -- by the exchange's clock; 2^63 - 1 if computed from stored bars
    PRIMARY KEY (record, time)
) WITHOUT ROWID;

CREATE TABLE forecast_blocks (
    record INTEGER NOT NULL REFERENCES records,
    last INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    rows BLOB NOT NULL, -- the columns of forecasts from time on, with NaN for null
    UNIQUE (record, last)
);

-- The forward account's trades.
CREATE TABLE fills (
    record INTEGER NOT NULL REFERENCES records,
    time INTEGER NOT NULL, -- of the quote, by the exchange's clock
    "before" INTEGER NOT NULL, -- positions: -1, 0 or 1
    "after" INTEGER NOT NULL,
    bid REAL NOT NULL,
    ask REAL NOT NULL,
    fee_bps REAL NOT NULL,
    PRIMARY KEY (record, time)
) WITHOUT ROWID;

-- The trades that were wanted, and found no good quote before their bar ended.
CREATE TABLE misses (
    record INTEGER NOT NULL REFERENCES records,
    time INTEGER NOT NULL -- of that bar
);
CREATE INDEX misses_of_record ON misses (record, time);

-- A perpetual's settled funding rates.
CREATE TABLE funding (
    stream INTEGER NOT NULL REFERENCES streams,
    time INTEGER NOT NULL,
    rate REAL NOT NULL,
    PRIMARY KEY (stream, time)
) WITHOUT ROWID;

-- Where each stream stands, after its last bar.
CREATE TABLE checkpoints (
    stream INTEGER PRIMARY KEY REFERENCES streams,
    plan TEXT NOT NULL, -- JSON: the settings of the experiment, without secrets
    records TEXT NOT NULL, -- JSON: each strategy's record
    summary TEXT NOT NULL, -- JSON; a cache, rebuilt if this version did not write it
    state BLOB NOT NULL -- the engine's state apart from its learners; also a cache
);

-- What the daemon remembers apart from results, such as what it has notified.
CREATE TABLE notes (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;
