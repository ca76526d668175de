-- One text for SQLite and PostgreSQL. Times are Unix microseconds, and 0 is never.
-- +goose Up
CREATE TABLE accounts (
  id TEXT PRIMARY KEY,
  email TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  password_hash TEXT NOT NULL,
  terms_sha256 TEXT NOT NULL, -- of the text that was accepted
  created BIGINT NOT NULL,
  suspended BOOLEAN NOT NULL DEFAULT FALSE,
  quota BIGINT                -- NULL is the server's default, and 0 is none
);

CREATE TABLE installations (
  id TEXT PRIMARY KEY,
  account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
  repo TEXT NOT NULL,
  created BIGINT NOT NULL,
  counted_since BIGINT NOT NULL, -- its place in the quota
  key_hash TEXT UNIQUE,          -- NULL once revoked
  key_expires BIGINT NOT NULL
);
CREATE INDEX installations_by_account ON installations (account_id);

-- Sessions, reset links and invites.
CREATE TABLE tokens (
  hash TEXT PRIMARY KEY,
  kind TEXT NOT NULL,
  account_id TEXT REFERENCES accounts ON DELETE CASCADE,
  email TEXT NOT NULL, -- the only address that can use an invite, or empty
  expires BIGINT NOT NULL
);
CREATE INDEX tokens_by_account ON tokens (account_id);

CREATE TABLE attempts (
  bucket TEXT PRIMARY KEY,
  tries BIGINT NOT NULL,
  expires BIGINT NOT NULL
);

CREATE TABLE reports (
  account_id TEXT NOT NULL, -- an id is unique in an account, so a queue can outlive its installation
  id TEXT NOT NULL,
  installation_id TEXT NOT NULL REFERENCES installations ON DELETE CASCADE,
  made BIGINT NOT NULL,
  received BIGINT NOT NULL,
  score BIGINT NOT NULL,
  passed BIGINT NOT NULL,
  failed BIGINT NOT NULL,
  not_verified BIGINT NOT NULL,
  covered BIGINT NOT NULL,
  statements BIGINT NOT NULL,
  payload TEXT NOT NULL,
  PRIMARY KEY (account_id, id)
);
CREATE INDEX reports_by_installation ON reports (installation_id, made);

-- An approved proposal is a pattern.
CREATE TABLE proposals (
  id TEXT PRIMARY KEY,
  account_id TEXT REFERENCES accounts ON DELETE SET NULL,
  status TEXT NOT NULL,
  created BIGINT NOT NULL,
  title TEXT NOT NULL,
  tags TEXT NOT NULL, -- with spaces between
  body TEXT NOT NULL,
  sha256 TEXT NOT NULL,
  hashed BYTEA NOT NULL,    -- the embedding without a model, as little-endian float32
  model TEXT NOT NULL,
  embedding BYTEA NOT NULL, -- the contributor's, or empty
  slug TEXT UNIQUE,
  reason TEXT NOT NULL DEFAULT '',
  UNIQUE (account_id, sha256)
);
