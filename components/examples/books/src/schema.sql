CREATE TABLE books (
    id INTEGER PRIMARY KEY,
    title TEXT NOT NULL,
    author TEXT NOT NULL,
    genre TEXT NOT NULL,
    year INTEGER NOT NULL, -- of first publication
    rating REAL NOT NULL CHECK (rating BETWEEN 0 AND 5) -- illustrative, not from any survey
) STRICT;
