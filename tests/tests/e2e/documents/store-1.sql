-- A store as version 1 wrote it. Never change this file.
PRAGMA user_version = 1;
CREATE TABLE documents (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, title TEXT NOT NULL, untitled INTEGER
NOT NULL, tags TEXT NOT NULL, created_at INTEGER NOT NULL, updated_at INTEGER NOT NULL, origin_path TEXT,
origin_position INTEGER, origin_digest INTEGER, origin_tags TEXT NOT NULL, content_bytes INTEGER NOT NULL, content
TEXT NOT NULL);
CREATE INDEX documents_by_age ON documents (created_at, id);
CREATE INDEX documents_by_position ON documents (origin_path, origin_position) WHERE origin_position IS NOT NULL;
CREATE TABLE tags (tag TEXT NOT NULL, document INTEGER NOT NULL, PRIMARY KEY (tag, document)) WITHOUT ROWID;
CREATE VIRTUAL TABLE search USING fts5 (title, tags, content, tokenize = "ascii tokenchars '+#'");
CREATE TABLE bookmarks (request TEXT PRIMARY KEY, bookmark TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE attempts (path TEXT PRIMARY KEY, digest INTEGER NOT NULL, count INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO documents VALUES (1, 'doc-0123456789ab', 'Boiler', 0, '["Home"]', 1772357400000000, 1772357400000000,
NULL, NULL, NULL, '[]', 24, 'Serviced at Café 北京');
INSERT INTO tags VALUES ('home', 1);
INSERT INTO search (rowid, title, tags, content) VALUES (1, 'boiler ', 'home ', 'servic at cafe 北 京 ');
