"""Storing verdicts, and reading them back as a history or for a certificate. `key` identifies a master."""

import json
import sqlite3
from collections import defaultdict
from typing import Any, NamedTuple, Self

import numpy as np
import xxhash

from ...base import InputError, suggest
from ...base.text import printable
from ...spectra import Floats
from ...storage.coatings_records import WORST_FIRST
from ...storage.hdf5 import json_text
from ..coatings.dates import utc_text
from .connection import insert, layout_id, layouts
from .history import History, LotEntry
from .records import Lot

# The plus sign keeps SQLite from searching all of a master's lots by their index.
_SUPERSEDING = """
    SELECT 1 FROM lots WHERE id > :id AND +key = :key AND lot = :lot AND panel = :panel AND date <= :date"""
_SUGGESTED_LOTS = 1000


class PackedLot(NamedTuple):
    """A verdict as it is stored. `columns` are those of its row, and `names` lists its `figures`."""

    master: str
    columns: dict[str, Any]
    names: str
    figures: bytes
    readings: str
    json: str

    @classmethod
    def of(cls, lot: Lot) -> Self:
        lot = lot.model_copy(update={"date": utc_text(lot.date)})
        columns = json.loads(json_text(lot.model_dump(include={*LotEntry._fields, "fingerprint"})))
        # Figures that agree to the last digit come from the same readings, even if those were imported again.
        readings = "" if any(check.figure for check in lot.checks) else columns["fingerprint"] or lot.date
        text = json_text(lot.model_dump(exclude_defaults=True))
        return cls(lot.master, columns, *pack_figures(lot), readings, text)


def store_lot(sql: sqlite3.Connection, key: str, lot: PackedLot) -> int:
    """Returns the verdict's id, which is an earlier one's if it only repeats that."""
    judged = (lot.columns[name] for name in ("master_version", "lot", "panel", "status", "simulated"))
    identity = xxhash.xxh3_128_hexdigest(repr((key, *judged, lot.readings, lot.names, lot.figures)).encode())
    while earlier := sql.execute("SELECT id FROM lots WHERE identity = ?", [identity]).fetchone():
        if not sql.execute(_SUPERSEDING, lot.columns | {"key": key, "id": earlier[0]}).fetchone():
            return int(earlier[0])
        # Another verdict has replaced that one, as after a trial of looser limits. This one must now stand.
        identity = xxhash.xxh3_128_hexdigest(identity.encode())
    layout = layout_id(sql, lot.names)
    lot_id = insert(
        sql, "lots", key=key, identity=identity, layout=layout, figures=lot.figures, **lot.columns
    )
    insert(sql, "verdicts", id=lot_id, json=lot.json)
    return lot_id


def pack_figures(lot: Lot) -> tuple[str, bytes]:
    """The names of a lot's checks that have limits, as JSON, and each one's figure and limit as float32."""
    limited = {check.name: (check.figure, check.limit) for check in lot.checks if check.limit is not None}
    return json.dumps(list(map(printable, limited))), np.array(list(limited.values()), "<f4").tobytes()


def read_history(sql: sqlite3.Connection, key: str, master: str) -> History:
    query = f"SELECT layout, figures, {', '.join(LotEntry._fields)} FROM lots WHERE key = ? ORDER BY date, id"
    lots, layout_ids = [], []
    packed: defaultdict[int, bytearray] = defaultdict(bytearray)
    for row in sql.execute(query, [key]):
        layout_ids.append(row[0])
        packed[row[0]] += row[1]
        lots.append(LotEntry._make(row[2:]))

    series: defaultdict[str, Floats] = defaultdict(lambda: np.full(len(lots), np.nan, np.float32))
    limits = series.copy()
    names_of = layouts(sql)
    ids = np.array(layout_ids)
    for layout in sorted(packed):
        rows = np.flatnonzero(ids == layout)
        names = json.loads(names_of[layout])
        pairs = np.frombuffer(packed[layout], "<f4").reshape(len(rows), len(names), 2)
        for column, name in enumerate(names):
            series[name][rows], limits[name][rows] = pairs[:, column].T
    return History(master, lots, dict(series), dict(limits))


def certified_verdict(sql: sqlite3.Connection, key: str, master: str, lot: str) -> tuple[Lot, list[Lot]]:
    query = "SELECT json FROM lots JOIN verdicts USING (id) WHERE key = ? AND lot = ? ORDER BY date, id"
    verdicts = [Lot.model_validate_json(text) for (text,) in sql.execute(query, [key, printable(lot)])]
    if not verdicts:
        latest_lots = "SELECT lot FROM lots WHERE key = ? ORDER BY date DESC LIMIT ?"
        known = [each for (each,) in sql.execute(latest_lots, [key, _SUGGESTED_LOTS])]
        remedy = suggest(lot, known) if known else "Judge a lot against it first."
        raise InputError(f"No verdict is recorded on the lot '{lot}' of '{master}'. {remedy}")
    real = [each for each in verdicts if not each.simulated] or verdicts
    latest = {each.panel: each for each in real}
    worst = min(latest.values(), key=lambda each: WORST_FIRST.index(each.status))
    return worst, [each for each in verdicts if each is not worst]
