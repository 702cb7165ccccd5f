-- Times are microseconds since 1970, and lists of tags are JSON arrays.
CREATE TABLE documents (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    untitled INTEGER NOT NULL,
    tags TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    origin_path TEXT,
    origin_position INTEGER,
    origin_digest INTEGER,
    origin_tags TEXT NOT NULL,
    content_bytes INTEGER NOT NULL,
    -- Last, so that reading the other columns never walks through it.
    content TEXT NOT NULL
);
CREATE INDEX documents_by_age ON documents (created_at, id);
CREATE INDEX documents_by_position ON documents (origin_path, origin_position) WHERE origin_position IS NOT NULL;

CREATE TABLE tags (
    tag TEXT NOT NULL,
    document INTEGER NOT NULL,
    PRIMARY KEY (tag, document)
) WITHOUT ROWID;

-- Its rowid is documents.number, and its text is terms that the component made. It keeps a copy
-- of them, so that removing a document never depends on making the very same terms again.
CREATE VIRTUAL TABLE search USING fts5 (title, tags, content, tokenize = "ascii tokenchars '+#'");

-- How far each unfinished import has come.
CREATE TABLE bookmarks (
    request TEXT PRIMARY KEY,
    bookmark TEXT NOT NULL
) WITHOUT ROWID;

-- Files whose reading began and never ended.
CREATE TABLE attempts (
    path TEXT PRIMARY KEY,
    digest INTEGER NOT NULL,
    count INTEGER NOT NULL
) WITHOUT ROWID;
