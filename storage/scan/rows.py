"""The table that describes a scan's readings, one row each.

A scan states its own columns, in the type of its `/readings`. A column that it lacks has the same value in
every row, so older scans are read, and added to, by the same code.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np
import xxhash
from numpy.typing import NDArray

from ...spectra import Geometry
from .header import ScanHeader
from .readings import MAX_NAME_BYTES, Position, Reading, Role, check_name

Rows: TypeAlias = NDArray[np.void]

_CHECKSUM_BYTES = 8
_NO_TILE = -1
_NO_GEOMETRY = Geometry(0, 0, 0)
"""Nothing is viewed from along the surface."""


def row_dtype(header: ScanHeader) -> np.dtype[np.void]:
    """The columns of a new scan. The checksum is always the last."""
    each_axis = (len(header.axes),) if len(header.axes) > 1 else ()
    return np.dtype(
        [
            ("role", "S16"),
            ("target", f"S{MAX_NAME_BYTES}"),
            ("band", f"S{MAX_NAME_BYTES}"),
            *[(name, "<f8") for name in ("view_deg", "incidence_deg", "azimuth_deg", "focus_mm")],
            *[(name, "<i4") for name in ("tile", "spot", "repeat", "round")],
            *[(name, "<f8") for name in ("exposure_s", "gain", "time_s")],
            *[(name, "<f8", each_axis) for name in ("commanded", "read_back")],
            ("checksum", "<u8"),
        ]
    )


def begin_checksum(rows: Rows, index: int) -> xxhash.xxh3_64:
    """XXH3 of a row's other bytes. Its counts are still to be added."""
    return xxhash.xxh3_64(rows[index : index + 1].tobytes()[:-_CHECKSUM_BYTES])


def checksums(rows: Rows, counts: Iterable[NDArray[Any]]) -> list[int]:
    """XXH3 of each row's other bytes, followed by its counts."""
    table, size = rows.tobytes(), rows.itemsize
    sums = []
    for start, values in zip(range(0, len(table), size), counts, strict=True):
        digest = xxhash.xxh3_64(table[start : start + size - _CHECKSUM_BYTES])
        digest.update(values.data)
        sums.append(digest.intdigest())
    return sums


def to_rows(
    readings: Sequence[Reading], counts: Sequence[NDArray[Any]], header: ScanHeader, dtype: np.dtype[np.void]
) -> Rows:
    encoded = cache(lambda name: check_name(name).encode())
    tile_numbers = {None: _NO_TILE} | {tile: number for number, tile in enumerate(header.tiles)}
    positions = [each.position for each in readings]
    geometries = [each.geometry or _NO_GEOMETRY for each in positions]
    axes = header.axes or ("",)
    columns: dict[str, list[Any]] = {
        "role": [encoded(each.role) for each in readings],
        "target": [encoded(each.target) for each in readings],
        "band": [encoded(each.setup or "") for each in positions],
        "view_deg": [each.view_deg for each in geometries],
        "incidence_deg": [each.incidence_deg for each in geometries],
        "azimuth_deg": [each.azimuth_deg for each in geometries],
        "focus_mm": [math.nan if each.focus_mm is None else each.focus_mm for each in positions],
        "tile": [tile_numbers[each.tile] for each in positions],
        "spot": [each.spot for each in readings],
        "repeat": [each.repeat for each in readings],
        "round": [each.round for each in readings],
        "exposure_s": [each.exposure_s for each in readings],
        "gain": [each.gain for each in readings],
        "time_s": [each.time_s for each in readings],
        "commanded": [each.commanded.get(axis, math.nan) for each in readings for axis in axes],
        "read_back": [each.read_back.get(axis, math.nan) for each in readings for axis in axes],
    }
    rows = np.zeros(len(readings), dtype)
    for name in columns.keys() & set(dtype.names or ()):
        rows[name].flat[:] = columns[name]
    rows["checksum"] = checksums(rows, counts)
    return rows


def from_rows(rows: Rows, header: ScanHeader) -> list[Reading]:
    """Equal names and positions are shared, since a scan of many panels has a hundred thousand rows."""

    def column(name: str, absent: object = None) -> list[Any]:
        values: list[Any] = rows[name].tolist() if name in (rows.dtype.names or ()) else [absent] * len(rows)
        return values

    @cache
    def position(setup: bytes, tile: int, focus_mm: float | None, *angles_deg: float) -> Position:
        return Position(
            setup.decode() or None,
            None if tile == _NO_TILE else header.tiles[tile],
            focus_mm,
            Geometry(*angles_deg) if angles_deg[0] else None,
        )

    @cache
    def by_axis(*values: float) -> dict[str, float]:
        return {axis: value for axis, value in zip(header.axes, values, strict=True) if not math.isnan(value)}

    def axes(name: str) -> Any:
        if not header.axes:
            return repeat({})
        return map(by_axis, *rows[name].reshape(len(rows), len(header.axes)).T.tolist())

    positions = map(
        position,
        column("band"),
        column("tile", _NO_TILE),
        [None if math.isnan(each) else each for each in column("focus_mm", math.nan)],
        column("view_deg"),
        column("incidence_deg", header.incidence_deg),
        column("azimuth_deg", 0.0),
    )
    return list(
        map(
            Reading,
            map(cache(lambda name: Role(name.decode())), column("role")),
            map(cache(bytes.decode), column("target")),
            positions,
            *(column(name) for name in ("spot", "repeat", "round", "exposure_s")),
            column("gain", 1.0),
            column("time_s"),
            axes("commanded"),
            axes("read_back"),
            range(len(rows)),
        )
    )
