"""The laptop's store: one SQLite file, which several stacks may share.

A stack claims only the runs that it accepted, since another may have other settings or another runtime.
Statements take microseconds, so they run on the event loop.
"""

import contextlib
import fcntl
import sqlite3
import time
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

import msgspec
from msgspec.json import encode

from moot_hosting.store.mail import Mail, decode_mail, mailbox
from moot_hosting.store.presence import Presence
from moot_hosting.store.records import (
    PRUNED_AT_ONCE,
    Claim,
    Disowned,
    Idempotency,
    Query,
    StoreUnavailable,
    decode_event,
    decode_plan,
    decode_run,
    not_found,
    queue_full,
    require_readable,
)
from moot_hosting.store.wakeups import Wakeups
from moot_shared.contracts.launch import Plan
from moot_shared.contracts.run import Event, Run, RunPage
from moot_shared.errors import Code, MootError

FORMAT_VERSION = 1


class SqliteStore:
    shared = False

    def __init__(self, path: Path, presence: Presence) -> None:
        self._db = _open(path)
        self._presence = presence
        self._owner = presence.owner
        self.wakeups = Wakeups(poll_seconds=0.25)

    async def open(self) -> None:
        pass

    async def ping(self) -> None:
        self._db.execute("SELECT 1 FROM runs LIMIT 1")

    async def aclose(self) -> None:
        self._db.close()

    async def add(self, run: Run, plan: Plan, first: Event, idempotency: Idempotency | None, queue_limit: int) -> Run:
        key, fingerprint, _ = idempotency or (None, None, False)
        with self._transaction() as db:
            holder = db.execute("SELECT record, fingerprint FROM runs WHERE idempotency_key = ?", [key]).fetchone()
            if idempotency and holder:
                if idempotency.repeats(earlier := decode_run(holder[0]), holder[1]):
                    return earlier
                db.execute("UPDATE runs SET idempotency_key = NULL WHERE idempotency_key = ?", [key])
            if self._queued() >= queue_limit:
                raise queue_full(queue_limit)
            db.execute(
                "INSERT INTO runs (id, status, scenario_ref, owner, idempotency_key, fingerprint, record)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                [run.run_id, run.status, run.scenario_ref, self._owner, key, fingerprint, encode(run)],
            )
            db.execute("INSERT INTO plans VALUES (?, ?)", [run.run_id, encode(plan)])
            self._append(run.run_id, first)
        return run

    async def claim(self) -> Claim | None:
        oldest = "seq = (SELECT min(seq) FROM runs WHERE owner = :me AND claimed = 0)"
        return next(iter(self._take(oldest)), None)

    async def claim_cancelled(self) -> list[Claim]:
        return self._take("owner = :me AND claimed = 0 AND cancel_reason IS NOT NULL")

    async def claim_orphans(self, most: int = 100) -> list[Claim]:
        self._presence.sweep()
        owners = [owner for (owner,) in self._db.execute("SELECT DISTINCT owner FROM runs WHERE owner IS NOT NULL")]
        dead = [owner for owner in owners if owner != self._owner and not self._presence.is_alive(owner)]
        return [claim for owner in dead for claim in self._take("owner = :dead", dead=owner)]

    async def renew(self, claims: Sequence[Claim]) -> dict[str, Disowned]:
        """There is no lease to run out: a holder is alive for as long as its process is."""
        return {claim.run.run_id: loss for claim in claims if (loss := self._loss(claim))}

    async def release(self, claim: Claim) -> None:
        if not self._loss(claim):
            statement = "UPDATE runs SET owner = 'nobody', claimed = claimed + 1 WHERE id = ? AND owner IS NOT NULL"
            self._db.execute(statement, [claim.run.run_id])

    async def write(self, claim: Claim, serial: int, event: Event, run: Run | None = None) -> None:
        """A write that fails here has changed nothing, so `serial` is not needed."""
        run_id = claim.run.run_id
        with self._transaction() as db:
            if loss := self._loss(claim):
                raise loss
            if db.execute("SELECT 1 FROM runs WHERE id = ? AND owner IS NULL", [run_id]).fetchone():
                raise Disowned(taken_over=True)
            if run:
                owner, ended_at = (None, time.time()) if run.ended else (self._owner, None)
                db.execute(
                    "UPDATE runs SET status = ?, owner = ?, ended_at = ?, record = ? WHERE id = ?",
                    [run.status, owner, ended_at, encode(run), run_id],
                )
            if run and run.ended:
                db.execute("DELETE FROM mail WHERE run_id = ?", [run_id])
            self._append(run_id, event)
        self.wakeups.wake(run_id)

    async def request_cancel(self, run_id: str, reason: str) -> None:
        self._db.execute(
            "UPDATE runs SET cancel_reason = ? WHERE id = ? AND owner IS NOT NULL AND cancel_reason IS NULL",
            [reason, run_id],
        )

    async def cancel_requests(self) -> dict[str, str]:
        statement = "SELECT id, cancel_reason FROM runs WHERE owner = ? AND cancel_reason IS NOT NULL"
        return dict(self._db.execute(statement, [self._owner]))

    async def put_grants(self, run_id: str, purposes: dict[str, str]) -> None:
        with self._transaction() as db:
            db.executemany("REPLACE INTO grants VALUES (?, ?, ?)", [(run_id, *grant) for grant in purposes.items()])

    async def grant(self, run_id: str, digest: str) -> str | None:
        row = self._db.execute(
            "SELECT purpose FROM grants WHERE run_id = ? AND digest = ?", [run_id, digest]
        ).fetchone()
        return row[0] if row else None

    async def post(self, run_id: str, mail: Mail) -> None:
        statement = "INSERT INTO mail (run_id, mail) SELECT id, ? FROM runs WHERE id = ? AND owner IS NOT NULL"
        self._db.execute(statement, [encode(mail), run_id])
        self.wakeups.wake(mailbox(run_id))

    async def mail(self, run_id: str, skip: int) -> list[Mail]:
        rows = self._db.execute("SELECT mail FROM mail WHERE run_id = ? ORDER BY seq LIMIT -1 OFFSET ?", [run_id, skip])
        return [decode_mail(mail) for (mail,) in rows]

    async def queued(self) -> int:
        return self._queued()

    async def get(self, run_id: str) -> Run | None:
        row = self._db.execute("SELECT record FROM runs WHERE id = ?", [run_id]).fetchone()
        return decode_run(row[0]) if row else None

    async def ids_starting(self, prefix: str) -> list[str]:
        rows = self._db.execute("SELECT id FROM runs WHERE id >= ? AND id < ? LIMIT 2", [prefix, f"{prefix}\x7f"])
        return [run_id for (run_id,) in rows]

    async def plan(self, run_id: str) -> Plan:
        return self._plan(run_id)

    async def page(self, query: Query) -> RunPage:
        conditions = {
            "status = :status": query.status,
            "(scenario_ref = :scenario OR substr(scenario_ref, 1, length(:scenario) + 1)"
            " IN (:scenario || '/', :scenario || '@'))": query.scenario,
            "seq < :cursor": query.cursor,
        }
        where = " AND ".join(condition for condition, value in conditions.items() if value is not None) or "1"
        statement = f"SELECT seq, record FROM runs WHERE {where} ORDER BY seq DESC LIMIT :limit + 1"
        rows = self._db.execute(statement, query._asdict()).fetchall()
        shown = rows[: query.limit]
        return RunPage([decode_run(record) for _, record in shown], str(shown[-1][0]) if rows != shown else None)

    async def events(self, run_id: str, after: int = 0) -> list[Event]:
        rows = self._db.execute("SELECT event FROM events WHERE run_id = ? AND id > ? ORDER BY id", [run_id, after])
        return [decode_event(event) for (event,) in rows]

    async def put_log(self, claim: Claim, participant_id: str, text: str) -> None:
        with self._transaction() as db:
            if not self._loss(claim):
                db.execute("REPLACE INTO logs VALUES (?, ?, ?)", [claim.run.run_id, participant_id, text])

    async def log(self, run_id: str, participant_id: str) -> str:
        statement = "SELECT text FROM logs WHERE run_id = ? AND participant_id = ?"
        row = self._db.execute(statement, [run_id, participant_id]).fetchone()
        return str(row[0]) if row else ""

    async def put_bundle(self, digest: str, bundle: bytes) -> None:
        self._db.execute("INSERT OR IGNORE INTO bundles VALUES (?, ?)", [digest, bundle])

    async def has_bundle(self, digest: str) -> bool:
        return self._db.execute("SELECT 1 FROM bundles WHERE digest = ?", [digest]).fetchone() is not None

    async def bundle(self, digest: str) -> bytes:
        return bytes(self._db.execute("SELECT bundle FROM bundles WHERE digest = ?", [digest]).fetchone()[0])

    async def prune(self, age_seconds: float) -> int:
        statement = "SELECT id FROM runs WHERE ended_at <= ? LIMIT ?"
        if old := self._db.execute(statement, [time.time() - age_seconds, PRUNED_AT_ONCE]).fetchall():
            with self._transaction() as db:
                db.executemany("DELETE FROM runs WHERE id = ?", old)
                for table in ("plans", "events", "logs", "grants"):
                    db.executemany(f"DELETE FROM {table} WHERE run_id = ?", old)
        return len(old)

    def _loss(self, claim: Claim) -> Disowned | None:
        row = self._db.execute("SELECT claimed FROM runs WHERE id = ?", [claim.run.run_id]).fetchone()
        return None if row == (claim.epoch,) else Disowned(taken_over=row is not None)

    def _queued(self) -> int:
        statement = "SELECT count(*) FROM runs WHERE owner = ? AND claimed = 0"
        return int(self._db.execute(statement, [self._owner]).fetchone()[0])

    def _plan(self, run_id: str) -> Plan:
        if row := self._db.execute("SELECT plan FROM plans WHERE run_id = ?", [run_id]).fetchone():
            return decode_plan(row[0])
        raise not_found(run_id)

    def _take(self, where: str, **values: str) -> list[Claim]:
        values["me"] = self._owner
        if not self._db.execute(f"SELECT 1 FROM runs WHERE {where}", values).fetchone():
            return []  # an idle stack never takes the write lock
        statement = f"UPDATE runs SET owner = :me, claimed = claimed + 1 WHERE {where}"
        rows = self._db.execute(f"{statement} RETURNING id, record, cancel_reason, claimed", values).fetchall()
        return [Claim(decode_run(record), self._plan(run_id), reason, epoch) for run_id, record, reason, epoch in rows]

    def _append(self, run_id: str, event: Event) -> None:
        (last,) = self._db.execute("SELECT coalesce(max(id), 0) FROM events WHERE run_id = ?", [run_id]).fetchone()
        numbered = msgspec.structs.replace(event, id=last + 1)
        self._db.execute("INSERT INTO events VALUES (?, ?, ?)", [run_id, numbered.id, encode(numbered)])

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield self._db
        except sqlite3.OperationalError as error:  # a full disk, or another process that holds the file
            raise StoreUnavailable(f"cannot write to the run store: {error}") from error


def _open(path: Path) -> sqlite3.Connection:
    path.touch(mode=0o600)  # inputs are often personal data
    try:
        # Switching to WAL does not wait for a busy file, so stacks that start together take turns.
        with path.with_suffix(".lock").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            db = sqlite3.connect(path, isolation_level=None, timeout=10)
            (version,) = db.execute("PRAGMA user_version").fetchone()
            require_readable(path, version, FORMAT_VERSION)
            db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
            if version == 0:
                db.executescript(f"BEGIN; {files(__package__).joinpath('schema.sql').read_text()} COMMIT;")
    except sqlite3.DatabaseError as error:
        raise MootError(Code.INVALID_CONFIG, f"cannot open the run store {path}: {error}") from error
    return db
