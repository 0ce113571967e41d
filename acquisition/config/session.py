"""A plan with its rig and every file they name, in terms that hold for either instrument."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...instruments import Device, Lab
from ...spectra import Spectra
from ...storage import Position, Role, Sample, Tile
from .camera_rig import Setup
from .plan import Plan
from .rig import Rig


class Axis(NamedTuple):
    """How a device that travels follows a position.

    `place` gives its own coordinates, or None where it is to stay put. It always arrives in the direction of
    `run_up`, from at least that far, which leaves the gears' play on the same side.
    """

    place: Callable[[Position], Any]
    run_up: float = 0.0
    settle_s: float = 0.0


@dataclass(frozen=True, eq=False)
class Session:
    """Everything that a capture needs, checked before anything moves."""

    plan: Plan
    rig: Rig
    drivers: dict[str, Callable[[Lab], Device] | None]
    """What makes each device, by its name; None if it is simulated."""
    samples: tuple[Sample, ...]
    positions: tuple[Position, ...]
    """The setups or geometries at which everything is measured."""
    reference_frames: dict[Role, int]
    lifetime_s: float
    spectra: dict[str, Spectra]
    axes: dict[str, Axis]
    setups: dict[str, Setup] = field(default_factory=dict)
    tiles: dict[str, tuple[Tile, ...]] = field(default_factory=dict)
    """For each sample that is larger than a frame, in the order taken."""
    grids: dict[str, tuple[int, int]] = field(default_factory=dict)
    lens_grid: Position | None = None
    """Where a grid target is to be captured, if one is."""
    spots: int = 1
    placing: str = "Place {}."
    """The prompt for a sample."""
    retakes_renew_references: bool = False
    """A panel may be retaken because the lamp sagged. One band of a painting must match the others' references."""
    adapts_each_reading: bool = False
    """Otherwise a setup keeps the exposure that suited the white."""
    objection: Callable[[Position], str | None] = lambda position: None
    """Why the rig cannot measure at a position, in words that follow "is"."""
    in_glare: frozenset[Position] = frozenset()
    """Where even the white tile may saturate."""
    notes: tuple[str, ...] = ()
    """What the files say that is not used."""

    def positions_of(self, target: str) -> list[Position]:
        """Every setup at each tile in turn, so that the easel moves as little as it can."""
        if target not in self.tiles:
            return list(self.positions)
        return [each._replace(tile=tile) for tile in self.tiles[target] for each in self.positions]
