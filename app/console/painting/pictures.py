"""What the Painting page's viewer shows: a result in colour or by its bands, under a map and its mask."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ....processing import Region
from ....processing.analysis.maps.records import map_record
from ....processing.analysis.views import channels_view, colour_mask, planes_view
from ....processing.exporting import channels
from ....spectra import Illuminant
from ....storage import ImageResult, Layer
from ...summaries.maps import Summary, map_summary
from ..folder import File
from .facts import kept_open

LIKELIEST = "Likeliest paint"
_SCALE = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_VIRIDIS).reshape(256, 3)[:, ::-1]
_SCALE_STOPS = 9
_FLAG_RGB = (255, 0, 255)

Rgb = tuple[int, ...]


class Shown(NamedTuple):
    """A lamp for colour, or else the name of one plane, the names of three, or a scheme of false colour."""

    illuminant: Illuminant | None = None
    layer: str | None = None
    plane: str = ""
    false_colour: str | tuple[str, ...] = ""

    def channels(self, result: ImageResult) -> channels.Channels:
        if self.illuminant is not None:
            return channels.colour(result, self.illuminant, "sRGB")
        if self.false_colour:
            return channels.false_colour(result, self.false_colour, self.layer)
        return channels.grey(channels.find_plane(result, self.plane, self.layer))

    def mask(self, result: ImageResult) -> Layer:
        return (
            result.mask_of(*channels.find_plane(result, self.plane, self.layer))
            if self.plane
            else result.mask
        )


class Legend(NamedTuple):
    """A colour for each name, or a scale of colours from the first name to the last."""

    names: tuple[str, ...]
    colours: tuple[Rgb, ...]
    is_scale: bool


class MapPlane(NamedTuple):
    """One plane of a layer on a scale from `low` to `high` or, with no `place`, the largest plane at each pixel."""

    file: File
    layer: str
    place: int | None
    low: float
    high: float
    legend: Legend

    def colours(self, region: Region, step: int) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        """The map as sRGB, and where it has a value."""
        layer = kept_open(self.file).layer(self.layer)
        if self.place is None:
            planes = planes_view(layer, region, step)
            likeliest = np.nan_to_num(planes).argmax(axis=0)
            return np.array(self.legend.colours, np.uint8)[likeliest], np.isfinite(planes[0])
        values = planes_view(layer, region, step, slice(self.place, self.place + 1))[0]
        if values.dtype == np.uint8:
            return np.full((*values.shape, 3), _FLAG_RGB, np.uint8), values > 0
        shares = np.clip(np.nan_to_num((values - self.low) / (self.high - self.low)), 0, 1)
        return _SCALE[np.rint(255 * shares).astype(np.uint8)], np.isfinite(values)


@dataclass(frozen=True)
class ResultPicture:
    file: File
    shape: tuple[int, int]
    shown: Shown
    with_mask: bool = False
    map: MapPlane | None = None
    opacity: float = 0.0

    def draw(self, region: Region, step: int) -> NDArray[np.uint8]:
        result = kept_open(self.file)
        picture = channels_view(self.shown.channels(result), region, step)
        if self.map:
            colours, known = self.map.colours(region, step)
            weight = np.float32(self.opacity) * known[..., None]
            picture = np.rint(picture * (1 - weight) + colours * weight).astype(np.uint8)
        if self.with_mask:
            picture = colour_mask(planes_view(self.shown.mask(result), region, step)[0], picture)
        return picture


@lru_cache(16)
def read_map(file: File) -> tuple[dict[str, str], Summary | None]:
    """All that a map can show, as `layer:label` with its words, and what it found."""
    planes = {}
    result = kept_open(file)
    for layer in result.layers.values():
        if layer.name == "probability":
            planes[f"{layer.name}:{LIKELIEST}"] = LIKELIEST
        if layer.name != "mask":
            planes |= {
                f"{layer.name}:{label}": f"{layer.title}: {label}" if layer.axis else layer.title
                for label in layer.labels
            }
    record = map_record(result)
    return planes, map_summary(record) if record else None


@lru_cache(16)
def map_plane(file: File, key: str) -> MapPlane:
    name, _, label = key.partition(":")
    result = kept_open(file)
    layer = result.layer(name)
    if label == LIKELIEST:
        colours = tuple(map(tuple, result.extras["paint_srgb"].tolist()))
        return MapPlane(file, name, None, 0, 1, Legend(tuple(layer.labels), colours, is_scale=False))
    if layer.dtype == np.uint8:
        return MapPlane(file, name, 0, 0, 1, Legend((layer.title,), (_FLAG_RGB,), is_scale=False))
    place = list(map(str, layer.labels)).index(label)
    low, high = channels.display_range(channels.Plane(layer, place))
    stops = _SCALE[np.linspace(0, 255, _SCALE_STOPS).astype(int)].tolist()
    ends = f"{low:.3g}", f"{high:.3g} {layer.units}".strip()
    return MapPlane(file, name, place, low, high, Legend(ends, tuple(map(tuple, stops)), is_scale=True))
