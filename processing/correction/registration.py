"""Choosing each band's map: its own, the chart's, or none."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ...spectra import Floats
from ..alignment import Alignment, AlignmentError, Featureless, Warp, fit_alignment, measure_alignment
from ..alignment.frames import Reader
from .corrected import CorrectedBand

Align: TypeAlias = Literal["auto", "chart", "off"]
FittedOn: TypeAlias = Literal["itself", "chart", "nothing"]

# A cube's bands move smoothly along the spectrum, so only this many are fitted.
_CUBE_SAMPLES = 7


class Registration(NamedTuple):
    """`is_measured` is false where the subject had no detail to test the maps on."""

    alignment: Alignment
    fitted_on: FittedOn
    is_measured: bool
    notes: tuple[str, ...] = ()

    @property
    def warps(self) -> list[Warp]:
        return [self.alignment.warp(band) for band in range(len(self.alignment.maps))]


def register(
    name: str, bands: Sequence[CorrectedBand], align: Align, of_chart: Callable[[], Alignment] | None
) -> Registration:
    """`of_chart` gives the chart's maps, if the scan has a chart and this is not it."""
    unmoved = Alignment.identity(len(bands), bands[0].counts.sensor.shape)
    if align == "off":
        note = "Band alignment was turned off, so edges may show coloured fringes."
        return tested(Registration(unmoved, "nothing", False, (note,)), bands)
    if align == "chart" and of_chart:
        note = f"'{name}' is aligned as the chart was, which holds only if it did not move."
        return tested(Registration(of_chart(), "chart", False, (note,)), bands)

    def fallback() -> Alignment | None:
        with suppress(AlignmentError):
            return of_chart() if of_chart else None
        return None

    try:
        places = _sampled(bands)
        if len(places) == len(bands):
            return Registration(_fit(bands, fallback), "itself", True)
        fitted = _fit([bands[place] for place in places])
        return Registration(fitted.interpolated(np.array(places), np.arange(len(bands))), "itself", True)
    except Featureless:
        if of_chart:
            note = f"'{name}' has no detail to align on, so it is aligned as the chart was."
            return Registration(of_chart(), "chart", False, (note,))
        note = f"'{name}' has no detail to align on, so its bands were left as they are."
        return Registration(unmoved, "nothing", False, (note,))


def tested(registration: Registration, bands: Sequence[CorrectedBand]) -> Registration:
    """The same maps, with the misregistration and the blur that these bands show under them."""
    places, every = np.array(_sampled(bands)), np.arange(len(bands))
    try:
        sampled = registration.alignment.interpolated(every, places)
        measured = measure_alignment(*_pixels([bands[place] for place in places]), sampled)
    except Featureless:
        return registration._replace(is_measured=False)
    kept = {name: getattr(registration.alignment, name) for name in ("maps", "bends", "reference")}
    return registration._replace(
        alignment=replace(measured.interpolated(places, every), **kept), is_measured=True
    )


def follow(band: CorrectedBand, leader: CorrectedBand) -> Warp | None:
    """The map from one band to another that may show something else, as infrared does. None if it has none."""
    try:
        alignment = _fit([leader, band])
    except AlignmentError:
        return None
    return alignment.warp(1) if alignment.reference == 0 else alignment.warp(0).inverse(alignment.shape)


def _fit(
    bands: Sequence[CorrectedBand], fallback: Callable[[], Alignment | None] = lambda: None
) -> Alignment:
    read, overview = _pixels(bands)
    return fit_alignment(
        read, bands[0].counts.sensor.shape, overview, [each.band.name for each in bands], fallback
    )


def _pixels(bands: Sequence[CorrectedBand]) -> tuple[Reader, Floats]:
    return lambda band, rows, columns: bands[band].read(rows, columns), np.array(
        [each.overview for each in bands]
    )


def _sampled(bands: Sequence[CorrectedBand]) -> list[int]:
    """The places of the bands to fit: all, or in a cube a few from end to end of those that are well lit."""
    if not bands[0].counts.sensor.is_cube or len(bands) <= _CUBE_SAMPLES:
        return list(range(len(bands)))
    clarity = np.array([each.overview[::4, ::4].mean() / each.noise * each.has_light for each in bands])
    clear = np.flatnonzero(clarity >= min(np.median(clarity) / 3, clarity.max()))
    return sorted({int(clear[round(place)]) for place in np.linspace(0, len(clear) - 1, _CUBE_SAMPLES)})
