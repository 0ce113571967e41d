"""What a scan knows about itself and about each reading."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, NamedTuple

import numpy as np

from ...base import InputError
from ...spectra import Floats, Spectra

MAX_NAME_BYTES = 120
MAX_FRAME_PIXELS = 400_000_000


class Role(StrEnum):
    DARK = "dark"
    FLAT = "flat"
    WHITE = "white"
    CHART = "chart"
    VERIFICATION = "verification"
    OBJECT = "object"
    CLOSING_WHITE = "closing_white"


class Reading(NamedTuple):
    """One frame or spectrum. A camera reading has a `band`; a goniometer's has a `view_deg`; a dark, neither.

    `round` counts the sets of references: a reading is corrected by those of its own round.
    `commanded` and `read_back` are the wheel's slot or the stage's angle. `time_s` is Unix time.
    `row` is its place in the file, which the writer gives it.
    """

    role: Role
    target: str = ""
    band: str = ""
    view_deg: float = 0.0
    spot: int = 0
    repeat: int = 0
    round: int = 0
    exposure_s: float = 1.0
    commanded: float = math.nan
    read_back: float = math.nan
    time_s: float = 0.0
    row: int = -1

    @property
    def key(self) -> tuple[Any, ...]:
        """Of the readings that share a key, the last supersedes the others."""
        subject = (self.role, self.target, self.band, self.view_deg, self.spot, self.repeat)
        if self.role is Role.DARK:
            return (*subject, self.round, self.exposure_s)
        return (*subject, self.round) if self.role in REFERENCE_ROLES else subject

    def describe(self) -> str:
        where = self.band or (f"{self.view_deg:g}°" if self.view_deg else f"{self.exposure_s:g} s")
        return f"{self.target or self.role.replace('_', ' ')} at {where}"


REFERENCE_ROLES = frozenset({Role.DARK, Role.FLAT, Role.WHITE, Role.CLOSING_WHITE})

ROW_DTYPE = np.dtype(
    [
        ("role", "S16"),
        ("target", f"S{MAX_NAME_BYTES}"),
        ("band", f"S{MAX_NAME_BYTES}"),
        ("view_deg", "<f8"),
        ("spot", "<i4"),
        ("repeat", "<i4"),
        ("round", "<i4"),
        *[(name, "<f8") for name in ("exposure_s", "commanded", "read_back", "time_s")],
        ("checksum", "<u8"),
    ]
)
CHECKED_ROW_BYTES = ROW_DTYPE.itemsize - 8
"""The checksum (XXH3, 64 bits) covers these leading bytes of the row, and then the counts."""


def check_name(name: str) -> str:
    if len(name.encode()) > MAX_NAME_BYTES or "\0" in name:
        raise InputError(f"The name '{name[:40]}…' is longer than {MAX_NAME_BYTES} bytes. Shorten it.")
    return name


class Band(NamedTuple):
    name: str
    wavelength_nm: float | None = None


@dataclass(frozen=True, eq=False)
class ScanHeader:
    """All that is known before the first reading.

    `shape` is one reading's: (height, width) or (detector pixels,).
    `saturation` is the lowest value that cannot be trusted; it comes from the sensor, not from `dtype`.
    `signal` is "counts"; or "radiance", from a device that removes its own dark and exposure; or
    "reflectance", for imported tables, which need no references.
    `spectra` may hold "system" (F, a row a band), "white" (the tile's certificate: one row, or one for each
    of `view_deg`), and "chart" and "verification" (the patches, whose (columns, rows) are in `grids`).
    `details` is plain JSON: the rig, the plan, device identities, the operator, the objects, notes.
    """

    instrument: Literal["camera", "goniometer"]
    shape: tuple[int, ...]
    dtype: str
    saturation: float
    simulated: bool = False
    signal: Literal["counts", "radiance", "reflectance"] = "counts"
    bands: tuple[Band, ...] = ()
    view_deg: tuple[float, ...] = ()
    incidence_deg: float | None = None
    wavelengths_nm: Floats | None = None
    spectra: dict[str, Spectra] = field(default_factory=dict)
    grids: dict[str, tuple[int, int]] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def reading_bytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize
