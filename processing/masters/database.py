"""Keeping masters and verdicts, and asking about them. Nothing is ever changed or deleted."""

import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from ...base import FilePath, InputError, some, suggest
from ...base.folder_guard import permitted
from ...base.text import printable
from ...storage import AngleResult
from ...storage.coatings_records import InstrumentCheck
from ...storage.hdf5 import json_text
from ..coatings.dates import utc_text
from ..coatings.sources import AngleSource, open_angles
from ..coatings.tolerances import Tolerances
from .connection import Connection, insert, layout_id, layouts
from .history import History
from .lots import PackedLot, certified_verdict, read_history, store_lot
from .matching import Match, master_colours, nearest_masters
from .records import Lot, Master, MasterEntry, pack_panel, unpack_panel

_ENTRIES = """
    SELECT name, version, added, operator, note, geometries, tolerances IS NOT NULL, simulated,
        (SELECT count(*) FROM lots WHERE lots.key = masters.key {lots})
    FROM masters WHERE {masters} ORDER BY key, version"""


class MasterDatabase:
    """An open database. Names of masters ignore letter case. Use it from the thread that opened it."""

    def __init__(self, connection: Connection) -> None:
        self.path, self._transaction = connection.path, connection.transaction

    def add(
        self,
        panel: AngleSource,
        name: str | None = None,
        tolerances: Tolerances | None = None,
        operator: str = "",
        note: str = "",
    ) -> Master:
        """Keep one panel as a master's next version. Without `tolerances`, it has those of the version before."""
        panel = _single(panel)
        name = printable(panel.names[0] if name is None else name).strip()
        if not name:
            raise InputError("A master needs a name. Give `name=` one.")
        if tolerances is not None:
            _require_usable(tolerances, panel)
        panel = replace(panel, names=(name,)).noting(
            objects=(panel.samples[0].model_copy(update={"name": name}),)
        )
        (layout, lab), key = master_colours(panel), _key(name)
        with self._transaction(writing=True) as sql:
            latest = "SELECT version, tolerances, simulated FROM masters WHERE key = ? ORDER BY version DESC"
            version, limits, was_simulated = sql.execute(latest, [key]).fetchone() or (0, None, True)
            if panel.simulated and not was_simulated:
                raise InputError(
                    f"'{name}' is a real master, and this panel is simulated. Give it another name."
                )
            if tolerances is not None:
                limits = tolerances.model_dump_json(exclude_unset=True)
            identity = {"key": key, "name": name, "version": version + 1, "simulated": panel.simulated}
            approval = {"added": utc_text(), "operator": printable(operator), "note": printable(note)}
            insert(sql, "masters", tolerances=limits, **identity, **approval, **pack_panel(panel))
            insert(sql, "colours", "REPLACE", layout=layout_id(sql, layout), lab=lab, **identity)
        return self.get(name, version + 1)

    def get(self, name: str, version: int | None = None) -> Master:
        """The latest version, unless another is named."""
        with self._transaction() as sql:
            _, latest = self._require(sql, name)
            version = latest if version is None else version
            columns = "name, added, operator, note, tolerances, details, arrays"
            row = sql.execute(
                f"SELECT {columns} FROM masters WHERE key = ? AND version = ?", [_key(name), version]
            ).fetchone()
            if row is None:
                raise InputError(f"'{name}' has no version {version}. Its versions run from 1 to {latest}.")
            name, added, operator, note, limits, *packed = row
            panel = unpack_panel(name, printable(f"{self.path.name}: {name}, version {version}"), *packed)
            return Master(
                name, version, panel, limits and Tolerances.model_validate_json(limits), added, operator, note
            )

    def masters(self) -> list[MasterEntry]:
        """The latest version of each master, by name, with the lots of all its versions."""
        return self._entries(
            _ENTRIES.format(lots="", masters="(key, version) IN (SELECT key, version FROM colours)")
        )

    def versions(self, name: str) -> list[MasterEntry]:
        with self._transaction() as sql:
            self._require(sql, name)
        return self._entries(
            _ENTRIES.format(lots="AND master_version = version", masters="key = ?"), _key(name)
        )

    def match(self, panel: AngleSource, count: int = 5) -> list[Match]:
        """The nearest masters, by mean ΔE*ab (D65, 10°) over the angles that each shares with one panel."""
        panel = _single(panel)
        with self._transaction() as sql:
            masters = sql.execute("SELECT name, version, simulated, layout, lab FROM colours").fetchall()
            return nearest_masters(panel, masters, layouts(sql), count)

    def record(self, lots: Iterable[Lot]) -> list[int]:
        """Store verdicts, all or none, and return their ids. One that is there already is not stored twice."""
        # Packed first, so that other programs need not wait for the database meanwhile.
        packed = [PackedLot.of(lot) for lot in lots]
        with self._transaction(writing=True) as sql:
            return [store_lot(sql, _key(self._require(sql, lot.master)[0]), lot) for lot in packed]

    def lot(self, lot_id: int) -> Lot:
        with self._transaction() as sql:
            if not (row := sql.execute("SELECT json FROM verdicts WHERE id = ?", [lot_id]).fetchone()):
                raise InputError(
                    f"{self.path} has no verdict number {lot_id}. Choose one from a master's history."
                )
            return Lot.model_validate_json(row[0])

    def certified(self, name: str, lot: str) -> tuple[Lot, list[Lot]]:
        """The verdict that stands for a lot, which is the worst of its panels' latest, and all its others."""
        with self._transaction() as sql:
            return certified_verdict(sql, _key(name), self._require(sql, name)[0], lot)

    def history(self, name: str) -> History:
        with self._transaction() as sql:
            return read_history(sql, _key(name), self._require(sql, name)[0])

    def add_check(self, check: InstrumentCheck) -> None:
        """Keep a test of an instrument. The same scan counts once."""
        identity = {"instrument": printable(check.instrument), "fingerprint": check.fingerprint}
        with self._transaction(writing=True) as sql:
            insert(
                sql,
                "instrument_checks",
                "IGNORE",
                date=utc_text(check.date),
                json=json_text(check),
                **identity,
            )

    def checks(self, instrument: str) -> list[InstrumentCheck]:
        """Oldest first. The instrument's name ignores letter case."""
        query = "SELECT instrument, json FROM instrument_checks ORDER BY date, rowid"
        with self._transaction() as sql:
            texts = [text for name, text in sql.execute(query) if _key(name) == _key(instrument)]
            return list(map(InstrumentCheck.model_validate_json, texts))

    def names_of(self, device: str, *, simulated: bool) -> list[str]:
        """The instruments whose checks were made from scans that name this device."""
        query = """
            SELECT DISTINCT instrument FROM instrument_checks
            WHERE json_extract(json, '$.device') = ? AND json_extract(json, '$.simulated') = ?"""
        with self._transaction() as sql:
            return [name for (name,) in sql.execute(query, [printable(device), simulated])]

    def _require(self, sql: sqlite3.Connection, name: str) -> tuple[str, int]:
        """A master's name as it is spelt there, and its latest version."""
        if row := sql.execute("SELECT name, version FROM colours WHERE key = ?", [_key(name)]).fetchone():
            return row[0], row[1]
        known = [each for (each,) in sql.execute("SELECT name FROM colours")]
        raise InputError(
            f"{self.path} has no master '{name}'. {suggest(name, known) if known else 'Add it first.'}"
        )

    def _entries(self, query: str, *values: str) -> list[MasterEntry]:
        with self._transaction() as sql:
            entries = map(MasterEntry._make, sql.execute(query, values))
            return [
                each._replace(has_tolerances=bool(each.has_tolerances), simulated=bool(each.simulated))
                for each in entries
            ]


@contextmanager
def open_masters(path: FilePath, *, create: bool = False) -> Iterator[MasterDatabase]:
    """Open a database of masters in a `with` block. Several programs may have it open, and write, at once."""
    permitted(Path(path))
    with closing(Connection(Path(path), create)) as connection:
        yield MasterDatabase(connection)


def _single(source: AngleSource) -> AngleResult:
    panels = open_angles(source)
    if len(panels.names) != 1:
        raise InputError(
            f"{panels.source} holds {len(panels.names)} panels ({some(list(panels.names))}). Choose one."
        )
    return panels


def _require_usable(tolerances: Tolerances, panel: AngleResult) -> None:
    if tolerances.lamp is not None:
        raise InputError(
            f"These tolerances name the lamp file {tolerances.lamp.name}, which other computers may lack. "
            "Name a CIE illuminant, or keep the master without tolerances and give them with each verdict."
        )
    tolerances.by_angle(panel.geometries)


def _key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", printable(name)).casefold().split())
