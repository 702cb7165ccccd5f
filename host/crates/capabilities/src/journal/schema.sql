-- Times are nanoseconds since 1970.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time INTEGER NOT NULL,
    tool TEXT NOT NULL,
    request_id TEXT NOT NULL,
    token TEXT,
    -- The process that is still adding to it, and the oldest change that must be kept until it ends.
    writer TEXT,
    needs INTEGER,
    -- If that process died, the time of its last write.
    interrupted INTEGER,
    -- For an undo that finished, a JSON array of the changes that it reverted.
    undoes TEXT
);
CREATE INDEX unfinished_changes ON changes (writer, needs) WHERE writer IS NOT NULL;

CREATE TABLE steps (
    id INTEGER PRIMARY KEY,
    change INTEGER NOT NULL,
    step TEXT NOT NULL
);
CREATE INDEX steps_by_change ON steps (change);

CREATE TABLE contents (
    sha256 TEXT NOT NULL UNIQUE,
    -- The newest change that needs them. Changes are dropped oldest first, so no count of users is needed.
    last_change INTEGER NOT NULL,
    -- Set for contents that are a file in objects/, and not in `bytes`.
    object_size INTEGER,
    bytes BLOB
);
CREATE INDEX contents_by_change ON contents (last_change);
CREATE INDEX objects ON contents (object_size) WHERE object_size IS NOT NULL;
