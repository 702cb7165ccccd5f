-- Tables that a store of version 1 may lack. They are made when first needed, and hold nothing that cannot be
-- worked out again, so a release that does not know them can share the store.

-- For each unfinished import, the files that it has done: JSON arrays of digests of their path, size and time.
CREATE TABLE IF NOT EXISTS finished_files (
    request TEXT NOT NULL,
    stamps TEXT NOT NULL
);

-- When the call behind a row of `attempts` must have ended, in microseconds since 1970.
CREATE TABLE IF NOT EXISTS attempt_deadlines (
    path TEXT PRIMARY KEY,
    deadline INTEGER NOT NULL
) WITHOUT ROWID;

-- A long document's content again, in parts, because SQLite reads the whole of a value to give any of it.
CREATE TABLE IF NOT EXISTS content_parts (
    document INTEGER NOT NULL,
    start INTEGER NOT NULL,
    total_chars INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (document, start)
);
CREATE TRIGGER IF NOT EXISTS remove_content_parts AFTER DELETE ON documents BEGIN
    DELETE FROM content_parts WHERE document = old.number;
END;
