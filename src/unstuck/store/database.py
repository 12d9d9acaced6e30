"""The SQLite file: its schema, opening it, and transactions. Any fault raises `StateError`."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

FILE_NAME = "state.db"
SCHEMA_VERSION = 1
"""Raising it switches off every older proxy that is running, so add to `_ADDITIONS` instead."""

UNREADABLE = (ValueError, TypeError, RecursionError, msgspec.ValidationError)
"""What decoding a damaged row may raise."""

_WAIT_SECONDS = 10.0
_WAIT_SECONDS_AFTER_A_FAULT = 0.2

_SCHEMA = (
    """CREATE TABLE conversations (
        project TEXT, name TEXT, repository TEXT, updated_at REAL, state TEXT,
        PRIMARY KEY (project, name))""",
    """CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL, project TEXT, conversation TEXT,
        kind TEXT, fingerprint TEXT, detail TEXT)""",
    """CREATE TABLE notes (
        topic TEXT, scope TEXT, key TEXT, value TEXT, expires_at REAL,
        PRIMARY KEY (topic, scope, key)) WITHOUT ROWID""",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)
_ADDITIONS = (
    """CREATE TABLE IF NOT EXISTS decisions (
        event_id INTEGER PRIMARY KEY, rule TEXT, reason TEXT, client TEXT)""",
    """CREATE TRIGGER IF NOT EXISTS forget_decision AFTER DELETE ON events
        BEGIN DELETE FROM decisions WHERE event_id = old.id; END""",
)

_Value = str | float | None


class StateError(Exception):
    """The state file can't be used. The message says why, and what to do."""


class _NewerSchemaError(Exception):
    pass


class Database:
    def __init__(self, state_dir: str | None) -> None:
        self.path = os.path.join(state_dir, FILE_NAME) if state_dir else ":memory:"
        self.losses: list[str] = []
        """What was found damaged and was given up, until someone has told the person."""
        self.before_commit: Callable[[], None] = lambda: None
        """Called before anything is saved. It may raise, which undoes the transaction."""
        self._on_disk = bool(state_dir)
        self._connection: sqlite3.Connection | None = None
        self._file_id: int | None = None
        self._last_failed = False
        self._unreadable_rows: dict[tuple[str, tuple[_Value, ...]], str] = {}

    @contextlib.contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        try:
            connection = self._begin(writes)
            try:
                yield
                if writes:
                    self._drop_unreadable_rows()
                    self.before_commit()
                connection.execute("COMMIT")
            finally:
                if connection.in_transaction:
                    connection.execute("ROLLBACK")
        except (sqlite3.Error, _NewerSchemaError) as error:
            raise self._give_up(error) from error
        if writes and self._last_failed:
            self._last_failed = False
            connection.execute(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000:.0f}")

    def run(self, statement: str, *values: _Value) -> list[Any]:
        """Run one statement of a transaction, and return its rows."""
        assert self._connection
        try:
            return self._connection.execute(statement, values).fetchall()
        except UnicodeEncodeError:  # a lone surrogate in a path or an id
            return self._connection.execute(statement, [*map(_escaped, values)]).fetchall()

    def discard_row(self, description: str, table_and_condition: str, *values: _Value) -> None:
        """Have a row that can't be decoded deleted, by the next transaction that writes."""
        self._unreadable_rows[table_and_condition, values] = description

    def close(self) -> None:
        if self._connection:
            with contextlib.suppress(sqlite3.Error):
                self._connection.close()
            self._connection = None

    def _begin(self, writes: bool) -> sqlite3.Connection:
        if self._connection and self._on_disk and _file_id(self.path) != self._file_id:
            self.close()  # it was deleted or moved aside
        try:
            connection = self._connection or self._open()
        except sqlite3.Error as error:
            if not (is_corruption(error) and self._move_aside()):
                raise
            connection = self._open()
        connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        schema_version(connection)  # a newer unstuck may have migrated it while this one ran
        return connection

    def _open(self) -> sqlite3.Connection:
        if self._on_disk:
            try:
                os.makedirs(os.path.dirname(self.path), mode=0o700, exist_ok=True)
                # SQLite would create it readable by everyone, and copies its mode to the WAL.
                with contextlib.suppress(FileExistsError):
                    os.close(os.open(self.path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
            except OSError as error:
                raise self._give_up(error) from error
            self._file_id = _file_id(self.path)
        wait = _WAIT_SECONDS_AFTER_A_FAULT if self._last_failed else _WAIT_SECONDS
        connection = sqlite3.connect(self.path, timeout=wait, isolation_level=None)
        self._connection = connection
        connection.text_factory = lambda text: text.decode(errors="replace")
        if schema_version(connection) == 0:
            _create(connection, wait)
        # In WAL mode this loses nothing when a process is killed, and saves a sync per call.
        connection.execute("PRAGMA synchronous = NORMAL")
        for statement in _ADDITIONS:
            connection.execute(statement)
        return connection

    def _drop_unreadable_rows(self) -> None:
        while self._unreadable_rows:
            (table_and_condition, values), description = self._unreadable_rows.popitem()
            self.run(f"DELETE FROM {table_and_condition}", *values)
            self.losses.append(f"{description} could not be read, and will start afresh.")

    def _give_up(self, error: Exception) -> StateError:
        self.close()
        self._last_failed = True
        if is_corruption(error) and self._move_aside():
            return StateError(self.losses[-1])
        return StateError(describe_fault(self.path, error))

    def _move_aside(self) -> bool:
        self.close()
        if _file_id(self.path) != self._file_id:
            self.losses.append(
                "the state file was corrupt, and another process has moved it aside."
            )
            return True
        aside = f"{self.path}.corrupt-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        try:
            for suffix in ("-wal", "-shm", ""):
                with contextlib.suppress(FileNotFoundError):
                    os.rename(self.path + suffix, aside + suffix)
        except OSError:
            return False
        self.losses.append(
            f"the state file was corrupt. It is now {aside}, and counts start afresh."
        )
        return True


def schema_version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > SCHEMA_VERSION:
        raise _NewerSchemaError(version)
    return version


def is_corruption(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def describe_fault(path: str, error: Exception) -> str:
    if isinstance(error, _NewerSchemaError):
        return (
            f"{path} is from a newer version of unstuck (format {error}; this one reads "
            f"{SCHEMA_VERSION}) and was left untouched. Upgrade unstuck, or choose another "
            "--state-dir."
        )
    cause = error.strerror if isinstance(error, OSError) else error
    return f"can't use {path}: {cause}. Check the disk and its permissions: `unstuck doctor`."


def check_state(state_dir: str) -> str:
    """What is wrong with the state file, and the fix; empty if nothing is. Changes nothing."""
    path = os.path.join(state_dir, FILE_NAME)
    try:
        if not os.path.exists(path):
            while not os.path.exists(state_dir):
                state_dir = os.path.dirname(state_dir)
            usable = os.path.isdir(state_dir) and os.access(state_dir, os.W_OK)
            return "" if usable else f"can't create {path}. Choose another --state-dir."
        if not os.access(path, os.W_OK):
            return f"{path} is read-only. Make it writable, or choose another --state-dir."
        with contextlib.closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as connection:
            schema_version(connection)
            if connection.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok":
                return ""
    except (sqlite3.Error, _NewerSchemaError) as error:
        if not is_corruption(error):
            return describe_fault(path, error)
    return f"{path} is corrupt. Move it aside, and unstuck starts a new one."


def _create(connection: sqlite3.Connection, wait: float) -> None:
    deadline = time.monotonic() + wait
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # Switching modes doesn't wait for other processes as ordinary statements do.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    connection.execute("BEGIN IMMEDIATE")
    if schema_version(connection) == 0:
        for statement in _SCHEMA:
            connection.execute(statement)
    connection.execute("COMMIT")


def _file_id(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None


def _escaped(value: _Value) -> _Value:
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
