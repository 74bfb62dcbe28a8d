-- Format 1. Records, plans, events and bundles are the JSON of their contracts.
CREATE TABLE IF NOT EXISTS runs (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL,
    scenario_ref TEXT NOT NULL,
    owner TEXT, -- NULL once the run has ended
    claimed INTEGER NOT NULL DEFAULT 0, -- how many times: the epoch of the latest claim
    ended_at REAL,
    cancel_reason TEXT,
    idempotency_key TEXT UNIQUE,
    fingerprint TEXT,
    record BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS runs_live ON runs (owner, claimed, seq) WHERE owner IS NOT NULL;
CREATE INDEX IF NOT EXISTS runs_ended ON runs (ended_at);
CREATE INDEX IF NOT EXISTS runs_by_status ON runs (status, seq);

CREATE TABLE IF NOT EXISTS plans (run_id TEXT PRIMARY KEY, plan BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS bundles (digest TEXT PRIMARY KEY, bundle BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS events (
    run_id TEXT NOT NULL,
    id INTEGER NOT NULL,
    event BLOB NOT NULL,
    PRIMARY KEY (run_id, id)
);
CREATE TABLE IF NOT EXISTS logs (
    run_id TEXT NOT NULL,
    participant_id TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (run_id, participant_id)
);
CREATE TABLE IF NOT EXISTS grants (
    run_id TEXT NOT NULL,
    digest TEXT NOT NULL, -- of a token
    purpose TEXT NOT NULL,
    PRIMARY KEY (run_id, digest)
);
CREATE TABLE IF NOT EXISTS mail (seq INTEGER PRIMARY KEY, run_id TEXT NOT NULL, mail BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS mail_by_run ON mail (run_id, seq);
PRAGMA user_version = 1;
