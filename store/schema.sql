-- Numbers in blobs are little-endian. Readers should use the views at the end.

-- The user's data, which is on disk before it is acknowledged.

CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;

CREATE TABLE counters (
    points INTEGER NOT NULL DEFAULT 0,
    next_id INTEGER NOT NULL DEFAULT 0,
    coded INTEGER NOT NULL DEFAULT 0,     -- every point with a smaller id has been given a code
    repaired INTEGER NOT NULL DEFAULT 0,
    rejected INTEGER NOT NULL DEFAULT 0,
    epochs INTEGER NOT NULL DEFAULT 0,    -- no epoch so far has had a larger number
    thumbnail_bytes INTEGER NOT NULL DEFAULT 0
);
INSERT INTO counters DEFAULT VALUES;

CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    points INTEGER NOT NULL DEFAULT 0,
    next_frame INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE point_data (
    id INTEGER PRIMARY KEY,
    source INTEGER NOT NULL,
    frame INTEGER NOT NULL,
    time REAL,
    arrived INTEGER NOT NULL,  -- seconds since 1970, by the writer's clock
    label TEXT,
    seq INTEGER,               -- with digest, on the first point of a numbered message
    digest INTEGER,
    matrix BLOB NOT NULL       -- float64, the lower triangle row by row
);
CREATE INDEX receipts ON point_data (source, seq, digest) WHERE seq IS NOT NULL;

-- How far each file has been read.
CREATE TABLE inputs (
    hash TEXT PRIMARY KEY,
    source INTEGER NOT NULL,
    first_id INTEGER NOT NULL, -- its points are among the source's from this id
    end_id INTEGER NOT NULL,   -- to below this one
    position INTEGER NOT NULL,
    complete INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE thumbnails (
    id INTEGER PRIMARY KEY,    -- the frame's first point
    source INTEGER NOT NULL,
    lot INTEGER NOT NULL,      -- a hash of the id; the largest goes first
    image BLOB NOT NULL
);
CREATE INDEX thumbnails_by_source ON thumbnails (source, id);
CREATE INDEX thumbnails_by_lot ON thumbnails (lot);

-- The classifier and the clustering.
CREATE TABLE blobs (
    name TEXT PRIMARY KEY,
    covered INTEGER NOT NULL,  -- made from points with smaller ids
    bytes BLOB NOT NULL
);

-- What is derived from it.

CREATE TABLE point_keys (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL          -- float32, the packed logarithm of the matrix
);

CREATE TABLE point_codes (
    id INTEGER PRIMARY KEY,
    epoch INTEGER NOT NULL,
    score REAL,
    code BLOB NOT NULL         -- float32
);

CREATE TABLE solves (
    epoch INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    covered INTEGER NOT NULL,  -- the atoms were chosen from the points with smaller ids
    atoms INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    lambda REAL NOT NULL,
    objective REAL,
    gap REAL,
    converged INTEGER NOT NULL,
    passes INTEGER NOT NULL,
    seconds REAL NOT NULL
);

-- At most one row.
CREATE TABLE model (
    epoch INTEGER PRIMARY KEY,
    atoms BLOB NOT NULL,       -- int64 ids, rising
    bytes BLOB NOT NULL
);

-- An atom's row and column of L, against the atoms that were cached before it.
CREATE TABLE logs (
    arrival INTEGER PRIMARY KEY,
    atom INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    partners BLOB NOT NULL,    -- int64 ids
    entries BLOB NOT NULL      -- float32; for each partner L(atom, partner), then L(partner, atom)
);

-- The Q_i that are cached or were asked for.
CREATE TABLE grams (
    base INTEGER PRIMARY KEY,
    asked INTEGER NOT NULL DEFAULT 0,  -- larger for a later request
    atoms BLOB NOT NULL DEFAULT x''    -- int64 ids, rising: the order of the rows
);

CREATE TABLE gram_rows (
    base INTEGER NOT NULL,
    first INTEGER NOT NULL,
    count INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    entries BLOB NOT NULL,     -- float32, `count` rows of the lower triangle from row `first`
    PRIMARY KEY (base, first)
);

-- SQL cannot read a float from a blob, so these views put each one together from its hexadecimal
-- digits. That is slow, and only done for the rows and columns that a query asks for.

CREATE VIEW points AS
SELECT p.id, s.name AS source, p.frame, p.time, p.label, (
    WITH RECURSIVE
        digits(k) AS (SELECT 0 UNION ALL SELECT k + 1 FROM digits WHERE k + 1 < 2 * length(p.matrix)),
        words(bits) AS (
            SELECT sum(instr('123456789ABCDEF', substr(hex(substr(p.matrix, k / 2 + 1, 1)), k % 2 + 1, 1))
                       << (k / 2 % 8 * 8 + 4 - k % 2 * 4))
            FROM digits GROUP BY k / 16 ORDER BY k / 16)
    SELECT json_group_array((1 - 2 * (bits < 0)) * pow(2, (bits >> 52 & 2047) - 1023)
                            * (((bits >> 52 & 2047) > 0) + (bits & 0xFFFFFFFFFFFFF) / pow(2, 52)))
    FROM words) AS lower_triangle
FROM point_data AS p JOIN sources AS s ON s.id = p.source;

CREATE VIEW codes AS
SELECT c.id, c.epoch, c.score, (
    WITH RECURSIVE
        digits(k) AS (SELECT 0 UNION ALL SELECT k + 1 FROM digits WHERE k + 1 < 2 * length(c.code)),
        words(bits) AS (
            SELECT sum(instr('123456789ABCDEF', substr(hex(c.code), k + 1, 1))
                       << (k / 2 % 4 * 8 + 4 - k % 2 * 4))
            FROM digits GROUP BY k / 8 ORDER BY k / 8)
    SELECT json_group_array((1 - 2 * (bits >> 31)) * pow(2, (bits >> 23 & 255) - 127)
                            * (((bits >> 23 & 255) > 0) + (bits & 0x7FFFFF) / pow(2, 23)))
    FROM words) AS code
FROM point_codes AS c;

CREATE VIEW history AS
SELECT epoch, datetime(time, 'unixepoch') AS utc, atoms, rank, lambda, objective, gap, converged,
       passes, seconds
FROM solves;
