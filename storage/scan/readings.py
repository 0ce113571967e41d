"""Readings: what was in front of the detector, where the rig stood, and how it was exposed."""

from collections.abc import Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import Literal, NamedTuple, TypeAlias

from ...base import InputError
from ...spectra import Geometry

MAX_NAME_BYTES = 120
MAX_FRAME_PIXELS = 400_000_000
MAX_TILES = 1000
"""Of one object."""

Channel: TypeAlias = Literal["red", "green", "blue"]
CHANNELS: tuple[Channel, ...] = ("red", "green", "blue")


class Role(StrEnum):
    """What a reading shows."""

    DARK = "dark"
    FLAT = "flat"
    WHITE = "white"
    CHART = "chart"
    VERIFICATION = "verification"
    GRID = "grid"
    OBJECT = "object"
    CLOSING_WHITE = "closing_white"


REFERENCE_ROLES = frozenset({Role.DARK, Role.FLAT, Role.WHITE, Role.CLOSING_WHITE})


class Tile(NamedTuple):
    """One frame's part of a large object. An imported tile may have only some of these, or just a `name`.

    Rows, columns, `x_mm` and `y_mm` rise to the right and downwards in the picture.
    """

    row: int | None = None
    column: int | None = None
    x_mm: float | None = None
    y_mm: float | None = None
    name: str = ""

    @property
    def label(self) -> str:
        """Such as `r1c2`, counted from 1."""
        if self.name:
            return self.name
        if self.row is None or self.column is None:
            return f"({self.x_mm or 0:g}, {self.y_mm or 0:g}) mm"
        return f"r{self.row + 1}c{self.column + 1}"


class Position(NamedTuple):
    """Where a rig's devices stand. What a rig cannot vary is None.

    `setup` names the choice of light: a filter, an LED, both, or a preset.
    """

    setup: str | None = None
    tile: Tile | None = None
    focus_mm: float | None = None
    geometry: Geometry | None = None

    @property
    def label(self) -> str:
        parts = (self.setup, self.geometry and self.geometry.label, self.tile and f"tile {self.tile.label}")
        return ", ".join(part for part in parts if part)

    def without_focus(self) -> "Position":
        """As a plan gives it. A run finds the focus for itself."""
        return self if self.focus_mm is None else self._replace(focus_mm=None)


class Step(NamedTuple):
    """One thing to measure, and what a retake supersedes. Only an object has a `target`, which is its name."""

    role: Role
    target: str = ""
    position: Position = Position()
    spot: int = 0
    repeat: int = 0


class Reading(NamedTuple):
    """One frame or spectrum: a `Step` as it was taken.

    `round` counts the sets of references, and a reading is corrected by those of its own round.
    `gain` is linear, and only its ratios matter. `time_s` is Unix time. `commanded` and `read_back` are by
    axis, such as "wheel" or "focus". `row` is its place in the file, which the writer gives it.
    """

    role: Role
    target: str = ""
    position: Position = Position()
    spot: int = 0
    repeat: int = 0
    round: int = 0
    exposure_s: float = 1.0
    gain: float = 1.0
    time_s: float = 0.0
    commanded: Mapping[str, float] = MappingProxyType({})
    read_back: Mapping[str, float] = MappingProxyType({})
    row: int = -1

    def __hash__(self) -> int:
        return hash((self.key, self.row))

    @property
    def step(self) -> Step:
        return Step(self.role, self.target, self.position.without_focus(), self.spot, self.repeat)

    @property
    def key(self) -> tuple[object, ...]:
        """Of the readings that share a key, the last supersedes the others."""
        if self.role is Role.DARK:
            return self.step, self.round, self.exposure_s, self.gain
        return (self.step, self.round) if self.role in REFERENCE_ROLES else self.step

    def describe(self) -> str:
        where = self.position.label or f"{self.exposure_s:g} s"
        return f"{self.target or self.role.replace('_', ' ')} at {where}"


def check_name(name: str) -> str:
    if len(name.encode()) > MAX_NAME_BYTES or "\0" in name:
        raise InputError(f"The name '{name[:40]}…' is longer than {MAX_NAME_BYTES} bytes. Shorten it.")
    return name
