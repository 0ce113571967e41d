"""The SQLite file: its tables, and transactions that several programs can run at once.

It keeps SQLite's rollback journal, since the write-ahead log does not work across a network.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile

from ...base import InputError, SpectrarigError, StorageError, require_file, require_new

_APPLICATION_ID = int.from_bytes(b"sprg")
_VERSION = 1
_WAIT_S = 30
_RETRY_MS = 2

_TABLES = (
    """CREATE TABLE masters (
        key TEXT NOT NULL, version INTEGER NOT NULL, name TEXT NOT NULL, added TEXT NOT NULL,
        operator TEXT NOT NULL, note TEXT NOT NULL, geometries INTEGER NOT NULL, simulated INTEGER NOT NULL,
        tolerances TEXT, details TEXT NOT NULL, arrays BLOB NOT NULL, PRIMARY KEY (key, version))""",
    # Lists of geometries or of checks' names, which thousands of rows share.
    "CREATE TABLE layouts (id INTEGER PRIMARY KEY, json TEXT NOT NULL UNIQUE)",
    """CREATE TABLE colours (
        key TEXT PRIMARY KEY, name TEXT NOT NULL, version INTEGER NOT NULL, simulated INTEGER NOT NULL,
        layout INTEGER NOT NULL REFERENCES layouts, lab BLOB NOT NULL)""",
    """CREATE TABLE lots (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL, master_version INTEGER NOT NULL, lot TEXT NOT NULL,
        panel TEXT NOT NULL, date TEXT NOT NULL, status TEXT NOT NULL, operator TEXT NOT NULL,
        instrument TEXT NOT NULL, simulated INTEGER NOT NULL, fingerprint TEXT NOT NULL, identity TEXT NOT NULL UNIQUE,
        layout INTEGER NOT NULL REFERENCES layouts, figures BLOB NOT NULL,
        FOREIGN KEY (key, master_version) REFERENCES masters)""",
    "CREATE INDEX lots_by_date ON lots (key, date)",
    # Apart from the lots, so that a history reads none of it.
    "CREATE TABLE verdicts (id INTEGER PRIMARY KEY REFERENCES lots, json TEXT NOT NULL)",
    """CREATE TABLE instrument_checks (
        instrument TEXT NOT NULL, fingerprint TEXT NOT NULL, date TEXT NOT NULL, json TEXT NOT NULL,
        PRIMARY KEY (instrument, fingerprint))""",
)


class Connection:
    def __init__(self, path: Path, create: bool) -> None:
        self.path = path
        if create:
            # In this order, since another program may start the same database at any moment.
            try:
                require_new(path)
            except InputError:
                if not path.is_file():
                    raise
        elif not path.is_file():
            raise InputError(
                f"There is no database of masters at {path}. Check the path, or add a master to start one."
            )
        if path.is_file():
            require_file(path)  # It must be readable too.
        with self._reporting():
            self._sql = sqlite3.connect(path, _WAIT_S, isolation_level=None)
            try:
                for setting in (
                    "synchronous = EXTRA",
                    "fullfsync = ON",
                    "foreign_keys = ON",
                    "trusted_schema = OFF",
                ):
                    self._when_free(f"PRAGMA {setting}")
                with self.transaction(writing=create):
                    self._check_format(create)
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._sql.close()

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator[sqlite3.Connection]:
        """All of the block's changes are on the disk when it ends, or none is. A writer waits its turn."""
        with self._reporting(), self._sql:
            self._when_free("BEGIN IMMEDIATE" if writing else "BEGIN")
            # A reader takes its lock with its first read.
            self._when_free("PRAGMA schema_version")
            yield self._sql

    def _when_free(self, statement: str) -> None:
        """SQLite's own wait soon slows to ten tries a second, which a busy writer's short pauses slip between."""
        deadline = time.monotonic() + _WAIT_S
        self._sql.execute(f"PRAGMA busy_timeout = {_RETRY_MS}")
        while True:
            try:
                self._sql.execute(statement).fetchall()
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                    raise
        self._sql.execute(f"PRAGMA busy_timeout = {1000 * _WAIT_S}")

    def _check_format(self, create: bool) -> None:
        application, version, changes = (
            self._sql.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "schema_version")
        )
        if create and not (application or changes):
            for statement in (
                *_TABLES,
                f"PRAGMA application_id = {_APPLICATION_ID}",
                f"PRAGMA user_version = {_VERSION}",
            ):
                self._sql.execute(statement)
        elif application != _APPLICATION_ID:
            raise self._not_ours()
        elif version > _VERSION:
            raise InputError(
                f"{self.path} has format version {version}; this release reads {_VERSION}. Upgrade spectrarig."
            )

    def _not_ours(self) -> InputError:
        return InputError(
            f"{self.path} is not a database of masters. Give one made by `masters add`, or a new name."
        )

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except SpectrarigError:
            raise
        except (sqlite3.Error, BadZipFile, KeyError, ValueError) as error:
            cause = getattr(error, "sqlite_errorname", "")
            if cause == "SQLITE_NOTADB":
                raise self._not_ours() from None
            if cause.startswith("SQLITE_BUSY"):
                problem = (
                    f"was kept busy by another program for {_WAIT_S} s. Close that program, and try again."
                )
            elif cause.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
                problem = f"could not be used ({error}). Check the disk's space, and that you may write to its folder."
            else:
                problem = f"is damaged ({error}). Restore it from a backup."
            raise StorageError(f"{self.path} {problem}") from error


def insert(sql: sqlite3.Connection, table: str, on_conflict: str = "ABORT", /, **columns: object) -> int:
    """Returns the new row's id."""
    statement = f"INSERT OR {on_conflict} INTO {table} ({', '.join(columns)}) VALUES (:{', :'.join(columns)})"
    return sql.execute(statement, columns).lastrowid or 0


def layout_id(sql: sqlite3.Connection, text: str) -> int:
    row = sql.execute("SELECT id FROM layouts WHERE json = ?", [text]).fetchone()
    return int(row[0]) if row else insert(sql, "layouts", json=text)


def layouts(sql: sqlite3.Connection) -> dict[int, str]:
    return dict(sql.execute("SELECT id, json FROM layouts"))
