CREATE TABLE toolcrib_schema (version integer NOT NULL);
INSERT INTO toolcrib_schema VALUES (1);

-- What a home keeps as `data/NAME`: the tokens and the sealing key, each with its own version inside.
CREATE TABLE toolcrib_files (
    name text PRIMARY KEY,
    contents text
);

-- One row for each document space. Writers lock it, and `revision` is that of its latest record.
CREATE TABLE toolcrib_collections (
    name text PRIMARY KEY,
    revision bigint NOT NULL
);

-- Each document as JSON, in the form of the document store's view `toolcrib_records`. A deleted one has no value.
CREATE TABLE toolcrib_records (
    collection text NOT NULL REFERENCES toolcrib_collections,
    key text NOT NULL,
    revision bigint NOT NULL,
    value text,
    PRIMARY KEY (collection, key),
    UNIQUE (collection, revision)
);

-- The lines of every server's `audit.jsonl`. The digest lets a server send one again.
CREATE TABLE toolcrib_audit (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    digest bytea NOT NULL UNIQUE,
    time timestamptz NOT NULL,
    record text NOT NULL
);

-- The vector of each passage, by a digest of the model and the text, so that one server embeds it for all.
DO $$
BEGIN
    BEGIN
        CREATE EXTENSION IF NOT EXISTS vector;
    EXCEPTION WHEN OTHERS THEN
        NULL;
    END;
    EXECUTE format(
        'CREATE TABLE toolcrib_vectors (digest bytea PRIMARY KEY, embedding %s NOT NULL)',
        coalesce(to_regtype('vector')::text, 'real[]')
    );
END
$$;
