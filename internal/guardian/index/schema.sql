CREATE TABLE pages (
  id INTEGER PRIMARY KEY,
  path TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL,
  tool TEXT NOT NULL,
  stamp TEXT NOT NULL,   -- size and times; empty while they cannot be trusted
  sha256 TEXT NOT NULL,
  problem TEXT NOT NULL, -- why it is left out
  title TEXT NOT NULL,
  labels TEXT NOT NULL   -- JSON: tags, aliases and links
);
CREATE TABLE passages (id INTEGER PRIMARY KEY, page INTEGER NOT NULL, line INTEGER NOT NULL, heading TEXT NOT NULL, text TEXT NOT NULL);
CREATE INDEX passages_by_page ON passages (page);
CREATE TABLE listing (one INTEGER PRIMARY KEY, files BLOB NOT NULL, witnesses BLOB NOT NULL); -- see rulefiles.go

-- What the model reads. Passage 0 stands for the page's title, and -1 for its opening.
CREATE TABLE meanings (page INTEGER NOT NULL, passage INTEGER NOT NULL, sha256 BLOB NOT NULL, text TEXT NOT NULL);
CREATE INDEX meanings_by_page ON meanings (page, passage, sha256);
-- Other versions share this table, so a change to its format needs another name.
CREATE TABLE IF NOT EXISTS vectors (model TEXT NOT NULL, sha256 BLOB NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (model, sha256)) WITHOUT ROWID;
-- The models for which no meaning lacks its vector. This spares a search from looking.
CREATE TABLE complete (model TEXT PRIMARY KEY);

-- These are given words that are already split and folded.
CREATE VIRTUAL TABLE page_words USING fts5 (names, headings, body, content='', contentless_delete=1, tokenize='porter ascii');
CREATE VIRTUAL TABLE passage_words USING fts5 (names, headings, body, content='', contentless_delete=1, tokenize='porter ascii');
