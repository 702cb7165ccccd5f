-- Only in the copy of a store that servers share.

-- One row: the shared revision that this copy has reached.
CREATE TABLE shared_revision (revision INTEGER NOT NULL);
INSERT INTO shared_revision VALUES (0);

-- The documents that have changed here and not yet there. Triggers fill it, so that it has those of `toolcrib undo` too.
CREATE TABLE unshared (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TRIGGER share_new_document AFTER INSERT ON documents BEGIN
    INSERT INTO unshared SELECT new.id WHERE NOT EXISTS (SELECT 1 FROM unshared WHERE id = new.id);
END;
CREATE TRIGGER share_removal AFTER DELETE ON documents BEGIN
    INSERT INTO unshared SELECT old.id WHERE NOT EXISTS (SELECT 1 FROM unshared WHERE id = old.id);
END;
