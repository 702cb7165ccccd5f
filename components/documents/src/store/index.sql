-- Passages, their vectors, and followed folders. The tables of schema.sql keep their form, so an earlier release can
-- go on using the store: the triggers here note whatever it writes, and whatever `toolcrib undo` puts back.

-- One row. `model` is the id of the model that made the vectors.
CREATE TABLE passage_index (
    version INTEGER NOT NULL,
    model TEXT
);

-- A passage's number is its document's number times 2^20, plus its place in the document.
CREATE TABLE passages (
    number INTEGER PRIMARY KEY,
    -- Of the text that the model reads.
    digest INTEGER NOT NULL,
    start INTEGER NOT NULL,
    heading TEXT,
    page INTEGER,
    text TEXT NOT NULL
);
CREATE VIRTUAL TABLE passage_search USING fts5 (
    title, tags, heading, text, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '+#'"
);

-- The numbers of documents that have come, changed or gone since their passages were made.
CREATE TABLE unindexed (document INTEGER PRIMARY KEY);
INSERT INTO unindexed SELECT number FROM documents;

-- The passages that wait for a vector. The highest turn goes first, and those that have failed are below zero.
CREATE TABLE unembedded (
    turn INTEGER PRIMARY KEY,
    passage INTEGER NOT NULL UNIQUE
);

-- These outlive their passages until the document is indexed again, so that an unchanged passage keeps its vector.
CREATE TABLE vectors (
    passage INTEGER PRIMARY KEY,
    digest INTEGER NOT NULL,
    block INTEGER NOT NULL,
    signs BLOB NOT NULL,
    vector BLOB NOT NULL
);

-- What a search scans: for each vector, its passage's number in 8 little-endian bytes, and then its signs.
CREATE TABLE sign_blocks (
    block INTEGER PRIMARY KEY,
    entries BLOB NOT NULL
);

CREATE TRIGGER note_new_document AFTER INSERT ON documents BEGIN
    INSERT INTO unindexed SELECT new.number WHERE NOT EXISTS (SELECT 1 FROM unindexed WHERE document = new.number);
END;
CREATE TRIGGER remove_passages AFTER DELETE ON documents BEGIN
    DELETE FROM passages WHERE number >= old.number << 20 AND number < (old.number + 1) << 20;
    INSERT INTO unindexed SELECT old.number WHERE NOT EXISTS (SELECT 1 FROM unindexed WHERE document = old.number);
END;
CREATE TRIGGER remove_passage_terms AFTER DELETE ON passages BEGIN
    DELETE FROM passage_search WHERE rowid = old.number;
    DELETE FROM unembedded WHERE passage = old.number;
END;

-- The first also serves the filters by source and date, and the others find a renamed file's document.
CREATE INDEX documents_by_source ON documents (origin_path, origin_position, updated_at);
CREATE INDEX documents_by_digest ON documents (origin_digest) WHERE origin_digest IS NOT NULL;
CREATE INDEX files_by_title ON documents (title) WHERE origin_path IS NOT NULL AND origin_position IS NULL;

CREATE TABLE followed (
    folder TEXT PRIMARY KEY,
    tags TEXT NOT NULL,
    -- Why it could not be read when it was last tried.
    problem TEXT
) WITHOUT ROWID;

-- What was last read in a followed folder: a digest of each file's size and time, and each folder's identity.
CREATE TABLE followed_paths (
    folder TEXT NOT NULL,
    path TEXT NOT NULL,
    stamp INTEGER NOT NULL,
    PRIMARY KEY (path, folder)
) WITHOUT ROWID;

-- What a document had beside its text when its file left a followed folder, in case the file comes back.
CREATE TABLE removed_documents (
    id TEXT PRIMARY KEY,
    path TEXT NOT NULL,
    position INTEGER,
    digest INTEGER,
    tags TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    removed_at INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX removed_by_path ON removed_documents (path, position);
CREATE INDEX removed_by_digest ON removed_documents (digest);
