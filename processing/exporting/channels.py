"""What a picture export shows: colour under a lamp, one plane in grey, or three in false colour."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from ...base import InputError, suggest
from ...spectra import Floats, Illuminant
from ...spectra.colorimetry import rgb_weights
from ...storage import ImageResult, Layer

_LIGHT_LAYERS = ("reflectance", "bands")
"""These are proportional to light, so pictures encode them with a gamma. Maps are drawn on a straight scale."""
_SAME_BAND_NM = 5
_VISIBLE_NM = {"red": 620, "green": 540, "blue": 460}
_VISIBLE_REACH_NM = 60
_COMPOSITES: dict[str, tuple[float, float, float, tuple[str | None, ...]]] = {
    "infrared": (750, math.inf, 900, (None, "red", "green")),
    "ultraviolet": (0, 400, 365, ("green", "blue", None)),
}
"""The range and the best wavelength of the invisible band, and what red, green and blue show, with None for it."""
_SAMPLE_PX = 512
_RELATIVE_TO_WHITE = (0.02, 2)
"""Bands whose highlights lie outside this range have no white reference, or are faint fluorescence."""


class Plane(NamedTuple):
    layer: Layer
    place: int

    @property
    def name(self) -> str:
        label = self.layer.labels[self.place]
        return f"{label:g} nm" if self.layer.axis == "wavelength_nm" else str(label)

    @property
    def bands(self) -> slice:
        return slice(self.place, self.place + 1)


@dataclass(frozen=True)
class Channels:
    """`read(rows, columns, step)` gives `count` planes, reduced by `step`, with 0 for black and 1 for white."""

    title: str
    kind: Literal["colour", "light", "map"]
    count: int
    read: Callable[[slice, slice, int], Floats]
    planes: tuple[Plane, ...]
    """Those that it is made from, or one of each layer that it is."""


def colour(result: ImageResult, illuminant: Illuminant, space: str) -> Channels:
    weights = rgb_weights(result.wavelengths_nm, illuminant, space)
    lamp = illuminant if isinstance(illuminant, str) else illuminant.names[0]
    return Channels(
        f"Colour under {lamp}",
        "colour",
        3,
        partial(result.reflectance.reduced, weights=weights),
        (Plane(result.reflectance, 0),),
    )


def grey(plane: Plane) -> Channels:
    black, white = display_range(plane)

    def read(rows: slice, columns: slice, step: int) -> Floats:
        return np.asarray(
            (plane.layer.reduced(rows, columns, step, plane.bands) - black) / (white - black), np.float32
        )

    name = plane.layer.title
    if plane.layer.axis:
        name = f"Band {plane.name}" if plane.layer.name == "bands" else f"{name}: {plane.name}"
    kind: Literal["light", "map"] = "light" if plane.layer.name in _LIGHT_LAYERS else "map"
    return Channels(f"{name} (black {black:.3g}, white {white:.3g})", kind, 1, read, (plane,))


def false_colour(result: ImageResult, scheme: str | Sequence[str | float], layer: str | None) -> Channels:
    """`scheme` is "infrared", "ultraviolet", or the three planes to show as red, green and blue."""
    if isinstance(scheme, str) and scheme.casefold() in _COMPOSITES:
        parts = _composite(result, scheme.casefold())
    else:
        names = scheme.split(",") if isinstance(scheme, str) else scheme
        if len(names) != 3:
            raise InputError(
                f"`false_colour=` takes infrared, ultraviolet, or three bands such as 940,650,550; not '{scheme}'."
            )
        parts = [grey(find_plane(result, name, layer)) for name in names]
    shown = "; ".join(f"{part.title} as {name}" for name, part in zip(_VISIBLE_NM, parts, strict=True))
    return Channels(
        f"False colour, with {shown}",
        parts[0].kind,
        3,
        lambda rows, columns, step: np.concatenate([part.read(rows, columns, step) for part in parts]),
        tuple(plane for part in parts for plane in part.planes),
    )


def find_plane(result: ImageResult, name: str | float, layer: str | None) -> Plane:
    """A plane by its label or its wavelength, in `layer` or else in any, the main one first."""
    layers = [result.layer(layer)] if layer else [each for each in result.layers.values() if each.axis]
    planes = [Plane(each, place) for each in layers for place in range(len(each.labels))]
    wanted = str(name).strip().casefold()
    for plane in planes:
        if plane.name.casefold() == wanted:
            return plane
    try:
        wavelength_nm = float(wanted.removesuffix("nm"))
    except ValueError:
        wavelength_nm = math.nan
    for each in layers:
        if near := _nearest(
            each, wavelength_nm, wavelength_nm - _SAME_BAND_NM, wavelength_nm + _SAME_BAND_NM
        ):
            return near
    raise InputError(
        f"{result.path} has no band '{name}'. {suggest(wanted, (plane.name for plane in planes))}"
    )


def _nearest(layer: Layer, best_nm: float, lowest_nm: float, highest_nm: float) -> Plane | None:
    wavelengths_nm = layer.wavelengths_nm
    places = np.flatnonzero((wavelengths_nm >= lowest_nm) & (wavelengths_nm <= highest_nm))
    return (
        Plane(layer, int(places[np.abs(wavelengths_nm[places] - best_nm).argmin()])) if len(places) else None
    )


def _composite(result: ImageResult, scheme: str) -> list[Channels]:
    """As conservators make them: the visible picture's channels move along by one, to admit the invisible band."""
    lowest_nm, highest_nm, best_nm, shown = _COMPOSITES[scheme]
    measured_first = [result.layers[name] for name in reversed(_LIGHT_LAYERS) if name in result.layers]

    def band(what: str, best_nm: float, lowest_nm: float, highest_nm: float) -> Channels:
        for layer in measured_first:
            if plane := _nearest(layer, best_nm, lowest_nm, highest_nm):
                return grey(plane)
        raise InputError(
            f"{result.path} has no {what} band of known wavelength. Give `false_colour=` three of its bands."
        )

    def visible(name: str) -> Channels:
        if "reflectance" not in result.layers:
            nm = _VISIBLE_NM[name]
            return band(name, nm, nm - _VISIBLE_REACH_NM, nm + _VISIBLE_REACH_NM)
        weights = rgb_weights(result.wavelengths_nm)[:, [list(_VISIBLE_NM).index(name)]]
        return Channels(
            f"visible {name}",
            "light",
            1,
            partial(result.reflectance.reduced, weights=weights),
            (Plane(result.reflectance, 0),),
        )

    # 400 nm itself is the first wavelength of an ordinary visible result.
    return [visible(name) if name else band(scheme, best_nm, lowest_nm, highest_nm - 1) for name in shown]


def display_range(plane: Plane) -> tuple[float, float]:
    """0 to 1 wherever that has a meaning; otherwise the range of the plane's own values, less outliers."""
    if plane.layer.name in ("reflectance", "probability"):
        return 0, 1
    step = math.ceil(max(plane.layer.shape[:2]) / _SAMPLE_PX)
    sample = plane.layer.reduced(slice(None), slice(None), step, plane.bands)
    if not (finite := sample[np.isfinite(sample)]).size:
        return 0, 1
    low, high = map(float, np.percentile(finite, [0.1, 99.9]))
    if plane.layer.name == "bands":
        return (0, 1) if high <= 0 or _RELATIVE_TO_WHITE[0] <= high <= _RELATIVE_TO_WHITE[1] else (0, high)
    return (low, high) if high > low else (low, low + 1)
