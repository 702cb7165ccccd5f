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

-- Each document as one JSON value, which is how the host's journal keeps one and puts it back. A diff shows the
-- members whose names do not begin with `_`. Newer syntax here would lock older SQLite programs out of the file.
CREATE INDEX IF NOT EXISTS tags_by_document ON tags (document);
CREATE VIEW IF NOT EXISTS toolcrib_records (key, value) AS
SELECT id, json_object(
    'title', title, 'tags', tags, 'text', content,
    '_untitled', untitled, '_created_at', created_at, '_updated_at', updated_at,
    '_origin', json_array(origin_path, origin_position, origin_digest, origin_tags),
    '_terms', json((SELECT json_array(s.title, s.tags, s.content) FROM search AS s WHERE s.rowid = number)),
    '_tag_keys', json((SELECT json_group_array(tag) FROM (SELECT tag FROM tags WHERE document = number ORDER BY tag)))
) FROM documents;
CREATE TRIGGER IF NOT EXISTS restore_record INSTEAD OF INSERT ON toolcrib_records BEGIN
    DELETE FROM tags WHERE document = (SELECT number FROM documents WHERE id = new.key);
    DELETE FROM search WHERE rowid = (SELECT number FROM documents WHERE id = new.key);
    DELETE FROM documents WHERE id = new.key;
    INSERT INTO documents SELECT
        NULL, new.key, json_extract(new.value, '$.title'), json_extract(new.value, '$._untitled'),
        json_extract(new.value, '$.tags'), json_extract(new.value, '$._created_at'),
        json_extract(new.value, '$._updated_at'), json_extract(new.value, '$._origin[0]'),
        json_extract(new.value, '$._origin[1]'), json_extract(new.value, '$._origin[2]'),
        json_extract(new.value, '$._origin[3]'), length(CAST(json_extract(new.value, '$.text') AS BLOB)),
        json_extract(new.value, '$.text')
        WHERE new.value IS NOT NULL;
    INSERT INTO search (rowid, title, tags, content) SELECT
        number, json_extract(new.value, '$._terms[0]'), json_extract(new.value, '$._terms[1]'),
        json_extract(new.value, '$._terms[2]')
        FROM documents WHERE id = new.key;
    INSERT INTO tags
        SELECT tag.value, number FROM documents, json_each(new.value, '$._tag_keys') AS tag
        WHERE documents.id = new.key;
END;
