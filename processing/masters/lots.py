"""Storing verdicts, and reading them back as a history or for a certificate. `key` identifies a master."""

import sqlite3

import xxhash

from ...base import InputError, suggest
from ...base.text import printable
from ...storage.coatings_records import WORST_FIRST
from ...storage.hdf5 import json_text
from ..coatings.dates import utc_text
from .connection import insert, layout_id, layouts
from .history import History, LotEntry, pack_figures
from .records import Lot

_SUPERSEDING = "SELECT 1 FROM lots WHERE id > ? AND key = ? AND lot = ? AND panel = ? AND date <= ?"


def store_lot(sql: sqlite3.Connection, key: str, lot: Lot) -> int:
    """Returns the verdict's id, which is an earlier one's if it only repeats that."""
    text = json_text(lot.model_dump(exclude_defaults=True) | {"date": utc_text(lot.date)})
    lot = Lot.model_validate_json(text)
    names, figures = pack_figures(lot)
    # Figures that agree to the last digit come from the same readings, even if those were imported again.
    readings = "" if any(check.figure for check in lot.checks) else lot.fingerprint or lot.date
    parts = key, lot.master_version, lot.lot, lot.panel, lot.status, lot.simulated, readings, names, figures
    identity = xxhash.xxh3_128_hexdigest(repr(parts).encode())
    while earlier := sql.execute("SELECT id FROM lots WHERE identity = ?", [identity]).fetchone():
        if not sql.execute(_SUPERSEDING, [earlier[0], key, lot.lot, lot.panel, lot.date]).fetchone():
            return int(earlier[0])
        # Another verdict has replaced that one, as after a trial of looser limits. This one must now stand.
        identity = xxhash.xxh3_128_hexdigest(identity.encode())
    columns = lot.model_dump(include={*LotEntry._fields, "fingerprint"})
    lot_id = insert(
        sql, "lots", key=key, identity=identity, layout=layout_id(sql, names), figures=figures, **columns
    )
    insert(sql, "verdicts", id=lot_id, json=text)
    return lot_id


def read_history(sql: sqlite3.Connection, key: str, master: str) -> History:
    query = f"SELECT layout, figures, {', '.join(LotEntry._fields)} FROM lots WHERE key = ? ORDER BY date, id"
    layout_ids, figures, lots = [], [], []
    for row in sql.execute(query, [key]):
        layout_ids.append(row[0])
        figures.append(row[1])
        lots.append(LotEntry._make(row[2:]))
    return History.unpack(master, lots, layout_ids, figures, layouts(sql))


def certified_verdict(sql: sqlite3.Connection, key: str, master: str, lot: str) -> tuple[Lot, list[Lot]]:
    query = "SELECT json FROM lots JOIN verdicts USING (id) WHERE key = ? AND lot = ? ORDER BY date, id"
    verdicts = [Lot.model_validate_json(text) for (text,) in sql.execute(query, [key, printable(lot)])]
    if not verdicts:
        known = [each for (each,) in sql.execute("SELECT lot FROM lots WHERE key = ?", [key])]
        remedy = suggest(lot, known) if known else "Judge a lot against it first."
        raise InputError(f"No verdict is recorded on the lot '{lot}' of '{master}'. {remedy}")
    real = [each for each in verdicts if not each.simulated] or verdicts
    latest = {each.panel: each for each in real}
    worst = min(latest.values(), key=lambda each: WORST_FIRST.index(each.status))
    return worst, [each for each in verdicts if each is not worst]
