"""What a scan knows before its first reading."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import ConfigDict, Field, InstanceOf, PlainSerializer

from ...spectra import Geometry, Spectra
from ..records import Record, Sample
from .readings import Channel, Tile

_WITH_KEYS = PlainSerializer(lambda named_tuple: named_tuple._asdict())


class Band(NamedTuple):
    """One plane of the picture. A colour camera's reading gives three, each a `channel` of one `setup`.

    A band whose `use` is "keep" is corrected and stored, but feeds no estimate.
    """

    name: str
    wavelength_nm: float | None = None
    setup: str | None = None
    channel: Channel | None = None
    use: Literal["estimate", "keep"] = "estimate"

    @property
    def setup_name(self) -> str:
        """The `Position.setup` of the readings that hold this band: by default, its own name."""
        return self.setup or self.name


class ScanHeader(Record):
    """A scan's description. The fields marked `exclude` are kept by HDF5, and the rest in `details`."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    instrument: Literal["camera", "goniometer"]
    shape: tuple[int, ...] = Field(exclude=True)
    """Of one reading: (height, width), or (detector pixels,)."""
    dtype: str = Field(exclude=True)
    saturation: float = Field(exclude=True)
    """The lowest value that cannot be trusted. It comes from the sensor, not from `dtype`."""
    simulated: bool = False
    signal: Literal["counts", "radiance", "reflectance", "lab"] = "counts"
    """Radiance comes from a device that removes its own dark and exposure. The last two need no references."""
    illuminant: str | None = None
    """With `observer_deg`, what L*a*b* values were calculated for."""
    observer_deg: int | None = None
    derived: tuple[tuple[str, str, Literal["predicted", "interpolated"]], ...] = ()
    """The sample, geometry and origin of each imported value that was not measured."""

    bands: tuple[Annotated[Band, _WITH_KEYS], ...] = ()
    geometries: tuple[Annotated[Geometry, _WITH_KEYS], ...] = ()
    tiles: tuple[Annotated[Tile, _WITH_KEYS], ...] = ()
    axes: tuple[str, ...] = ()
    """The names in each reading's `commanded` and `read_back`."""

    colour_pattern: tuple[str, ...] | None = None
    """A colour mosaic's cell from the frame's top left, row by row, such as ("RG", "GB")."""
    black_level: float | None = None
    """What the sensor reads with no light, where its files say so."""
    bit_depth: int | None = None
    count_scale: float = 1.0
    """What imported values were multiplied by, to give counts."""
    pixels_per_inch: float | None = None
    wavelengths_nm: np.ndarray[Any, Any] | None = Field(default=None, exclude=True)
    """A spectrometer's, for each detector pixel."""

    spectra: dict[str, InstanceOf[Spectra]] = Field(default_factory=dict, exclude=True)
    """Any of "system" (F, a row a band), "white" (the tile's certificate: one row, or one for each geometry),
    and "chart" and "verification" (the patches, whose columns and rows are in `grids`)."""
    grids: dict[str, tuple[int, int]] = Field(default_factory=dict)

    objects: tuple[Sample, ...] = ()
    spots: int = 1
    operator: str = ""
    notes: tuple[str, ...] = ()
    started: str | None = None
    imported_from: str | None = None
    plan: dict[str, Any] | None = None
    """A capture's plan and rig, with the keys of their files, and its devices' identities."""
    rig: dict[str, Any] | None = None
    devices: dict[str, str] = Field(default_factory=dict)

    @property
    def reading_bytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize

    @property
    def view_deg(self) -> tuple[float, ...]:
        return tuple(each.view_deg for each in self.geometries)

    @property
    def incidence_deg(self) -> float | None:
        """The lamp's angle, if the scan has just one."""
        angles = {each.incidence_deg for each in self.geometries}
        return angles.pop() if len(angles) == 1 else None

    @property
    def details(self) -> dict[str, Any]:
        """The JSON that the file holds."""
        return self.model_dump(mode="json") | {
            "objects": [each.model_dump(exclude_defaults=True) for each in self.objects],
            "view_deg": list(self.view_deg),
            "incidence_deg": self.incidence_deg,
        }
