-- Times are microseconds since 1970. Cursors, tokens and keys are JSON text.

CREATE TABLE _pawl_streams (
  name TEXT PRIMARY KEY,
  -- What the config said when the stream last ran.
  fingerprint TEXT NOT NULL,
  target TEXT NOT NULL,
  key TEXT NOT NULL,
  dropped TEXT NOT NULL,
  -- What has happened at least once under that config.
  has_table INTEGER NOT NULL,
  has_records INTEGER NOT NULL,
  has_next INTEGER NOT NULL,
  has_pages INTEGER NOT NULL,
  -- The latest pass. Its state is 0 (new), 1 (incomplete), 2 (complete) or 3 (failed).
  state INTEGER NOT NULL,
  error TEXT NOT NULL,
  failures INTEGER NOT NULL,
  in_pass INTEGER NOT NULL,
  full INTEGER NOT NULL,
  confirmed INTEGER NOT NULL,
  partial INTEGER NOT NULL,
  started_at INTEGER,
  listed_at INTEGER,
  succeeded_at INTEGER,
  full_at INTEGER,
  waiting_for TEXT NOT NULL,
  waiting_until INTEGER,
  pages INTEGER NOT NULL,
  records INTEGER NOT NULL,
  added INTEGER NOT NULL,
  changed INTEGER NOT NULL,
  unchanged INTEGER NOT NULL,
  deleted INTEGER NOT NULL,
  rejects INTEGER NOT NULL
) WITHOUT ROWID;

-- The queue of listings. An id is never used again, so a late page finds that its listing is gone.
CREATE TABLE _pawl_listings (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  stream TEXT NOT NULL,
  parent TEXT NOT NULL,
  ancestors TEXT NOT NULL,
  recursed INTEGER NOT NULL,
  bindings TEXT NOT NULL,
  -- 0: to be read. 1: set aside. 2: set aside earlier, and to be tried again.
  queue INTEGER NOT NULL DEFAULT 0,
  -- Its parent has been delivered again since it was begun.
  again INTEGER NOT NULL DEFAULT 0,
  UNIQUE (stream, ancestors, parent, recursed)
);
CREATE INDEX _pawl_listings_in_order ON _pawl_listings (stream, queue);

-- How far each listing that has begun has come.
CREATE TABLE _pawl_checkpoints (
  listing INTEGER PRIMARY KEY,
  distinct_records INTEGER NOT NULL,
  full INTEGER NOT NULL,
  expired INTEGER NOT NULL,
  cut INTEGER NOT NULL,
  caught_up INTEGER NOT NULL,
  started_at INTEGER NOT NULL,
  safe_start INTEGER NOT NULL,
  size INTEGER NOT NULL,
  stride INTEGER NOT NULL,
  pages INTEGER NOT NULL,
  wasted_pages INTEGER NOT NULL,
  received INTEGER NOT NULL,
  total INTEGER,
  end_position INTEGER,
  end_total INTEGER,
  newest INTEGER,
  token TEXT,
  restarts INTEGER NOT NULL,
  last_walk_id INTEGER NOT NULL
);

CREATE TABLE _pawl_walks (
  listing INTEGER NOT NULL,
  id INTEGER NOT NULL,
  cursor TEXT,
  since INTEGER,
  until INTEGER,
  stop INTEGER,
  frontier INTEGER,
  total INTEGER,
  pages INTEGER NOT NULL,
  received INTEGER NOT NULL,
  query INTEGER NOT NULL,
  restarts INTEGER NOT NULL,
  PRIMARY KEY (listing, id)
) WITHOUT ROWID;

-- Hashes of the cursors and pages that a listing has had. New ones gather apart from the settled ones, so that a
-- commit does not touch pages all over a long listing's index.
CREATE TABLE _pawl_visited (
  listing INTEGER NOT NULL,
  settled INTEGER NOT NULL,
  hash INTEGER NOT NULL,
  visits INTEGER NOT NULL,
  PRIMARY KEY (listing, settled, hash)
) WITHOUT ROWID;

-- The records whose `recurse` listing this pass has queued.
CREATE TABLE _pawl_recursed (
  stream TEXT NOT NULL,
  key TEXT NOT NULL,
  PRIMARY KEY (stream, key)
) WITHOUT ROWID;

CREATE TABLE _pawl_watermarks (
  stream TEXT NOT NULL,
  ancestors TEXT NOT NULL,
  parent TEXT NOT NULL,
  recursed INTEGER NOT NULL,
  bindings_hash INTEGER NOT NULL,
  mark INTEGER,
  token TEXT,
  origin INTEGER,
  full_at INTEGER,
  PRIMARY KEY (stream, ancestors, parent, recursed)
) WITHOUT ROWID;

CREATE TABLE _pawl_rejects (
  id INTEGER PRIMARY KEY,
  stream TEXT NOT NULL,
  -- 'record', 'duplicate', 'listing' or 'delivery'
  kind TEXT NOT NULL,
  identity TEXT NOT NULL,
  reason TEXT NOT NULL,
  record TEXT NOT NULL,
  parent TEXT NOT NULL,
  ancestors TEXT NOT NULL,
  recursed INTEGER NOT NULL,
  bindings TEXT NOT NULL,
  -- A later version of the record with this key supersedes the reject.
  key TEXT,
  -- For a delivery: its place in the outbox. Its identity is its Idempotency-Key.
  sequence INTEGER,
  rejected_at INTEGER NOT NULL,
  UNIQUE (stream, identity)
);
CREATE INDEX _pawl_rejects_by_key ON _pawl_rejects (stream, key) WHERE key IS NOT NULL;

CREATE TABLE _pawl_pauses (
  connection TEXT PRIMARY KEY,
  until INTEGER NOT NULL,
  reason TEXT NOT NULL
) WITHOUT ROWID;

-- Requests that still count against a connection's `rate`.
CREATE TABLE _pawl_spending (
  expiry INTEGER NOT NULL,
  connection TEXT NOT NULL,
  requests INTEGER NOT NULL,
  PRIMARY KEY (expiry, connection)
) WITHOUT ROWID;

-- Which field fills which column of the streams' tables, and the kinds of value that it has had.
CREATE TABLE _pawl_columns (
  table_name TEXT NOT NULL COLLATE NOCASE,
  name TEXT NOT NULL,
  field TEXT NOT NULL,
  origin INTEGER NOT NULL,
  kinds INTEGER NOT NULL,
  PRIMARY KEY (table_name, name)
) WITHOUT ROWID;

-- The JSON Lines file that each stream is at, and how much of it is committed.
CREATE TABLE _pawl_files (
  stream TEXT PRIMARY KEY,
  -- The folder's path from the root, and from the database's folder.
  absolute TEXT NOT NULL UNIQUE,
  relative TEXT NOT NULL UNIQUE,
  number INTEGER NOT NULL,
  length INTEGER NOT NULL
) WITHOUT ROWID;

-- Changes on their way to an http destination. One that is still `sending` at start-up is in doubt.
CREATE TABLE _pawl_outbox (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT,
  stream TEXT NOT NULL,
  page INTEGER NOT NULL,
  key TEXT NOT NULL,
  record TEXT NOT NULL,
  idempotency_key TEXT NOT NULL,
  sending INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX _pawl_outbox_in_order ON _pawl_outbox (stream);
