"""Choosing each band's map: its own, the chart's, or none."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

import cv2
import numpy as np

from ...base.errors import some
from ...spectra import Floats
from ..alignment import Alignment, AlignmentError, Featureless, fit_alignment, measure_alignment
from ..alignment.frames import BandReader
from ..warp import Warp
from .corrected import CorrectedBand, sampled_places

Align: TypeAlias = Literal["auto", "chart", "off"]
FittedOn: TypeAlias = Literal["itself", "chart", "nothing"]

# A band is plain if it varies by less than this share of the brightest band's level.
_PLAIN = 0.02
_TRIED_TILES = 3
# Bands this far apart have clearly moved; in the middle of a tile, because the easel did.
_MOVED_PX = 0.5


class BandRegistration(NamedTuple):
    """`is_measured` is false where the subject had no detail to test the maps on."""

    alignment: Alignment
    fitted_on: FittedOn
    is_measured: bool
    notes: tuple[str, ...] = ()

    @property
    def worst_px(self) -> float:
        return float(np.max([self.alignment.centre_residual_px, self.alignment.corner_residual_px]))

    @property
    def warps(self) -> list[Warp]:
        return [self.alignment.warp(band) for band in range(len(self.alignment.maps))]


def _register(
    name: str, bands: Sequence[CorrectedBand], align: Align, of_chart: Callable[[], Alignment] | None
) -> BandRegistration:
    """`of_chart` gives the chart's maps, if the scan has a chart and this is not it."""
    sensor = bands[0].counts.sensor
    unmoved = Alignment.identity(len(bands), sensor.shape)
    if align == "off":
        note = "Band alignment was turned off, so edges may show coloured fringes."
        return _with_residuals(BandRegistration(unmoved, "nothing", False, (note,)), bands)
    if align == "chart" and of_chart:
        note = f"'{name}' is aligned as the chart was, which holds only if it did not move."
        return _with_residuals(BandRegistration(of_chart(), "chart", False, (note,)), bands)

    def fallback() -> Alignment | None:
        with suppress(AlignmentError):
            return of_chart() if of_chart else None
        return None

    try:
        fitted = _fit_sampled(bands, fallback)
    except Featureless:
        if of_chart:
            note = f"'{name}' has no detail to align on, so it is aligned as the chart was."
            return BandRegistration(of_chart(), "chart", False, (note,))
        note = f"'{name}' has no detail to align on, so its bands were left as they are."
        return BandRegistration(unmoved, "nothing", False, (note,))
    except AlignmentError:
        if registration := _without_plain_bands(name, bands, fallback()):
            return registration
        raise
    # Finished reflectance has been aligned by its maker, and keeps its exact values unless that clearly failed.
    if sensor.scan.header.signal == "reflectance" and fitted.shift_px.max() < _MOVED_PX:
        return _with_residuals(BandRegistration(unmoved, "itself", True), bands)
    return BandRegistration(fitted, "itself", True)


def _fit_sampled(bands: Sequence[CorrectedBand], fallback: Callable[[], Alignment | None]) -> Alignment:
    """Every band's map. Of many bands, a few are fitted and the rest interpolated."""
    places = sampled_places(bands)
    if len(places) == len(bands):
        return _fit(bands, fallback)
    return _fit([bands[place] for place in places]).interpolated(np.array(places), np.arange(len(bands)))


def _without_plain_bands(
    name: str, bands: Sequence[CorrectedBand], chart: Alignment | None
) -> BandRegistration | None:
    """A yellow and its tints all look alike in red light. Such a band has little to align on, or to fringe."""
    brightest = max(float(each.overview.mean()) for each in bands)
    plain = [
        place
        for place, each in enumerate(bands)
        if each.has_light and _contrast(each.overview) < _PLAIN * brightest
    ]
    places = [place for place in sampled_places(bands) if place not in plain]
    if not plain or not places:
        return None
    try:
        alignment = _fit([bands[place] for place in places]).interpolated(
            np.array(places), np.arange(len(bands))
        )
    except AlignmentError:
        return None
    for figures in (alignment.centre_residual_px, alignment.corner_residual_px, alignment.blur_px):
        figures[plain] = 0
    names = some([bands[place].band.name for place in plain])
    source = "the chart" if chart else "the nearest bands"
    note = f"'{name}' is too plain to align in {names}, and is placed there as in {source}."
    return BandRegistration(
        alignment.borrowing(chart, plain) if chart else alignment, "itself", True, (note,)
    )


def _contrast(overview: Floats) -> float:
    """The spread of what is neither noise nor uneven light."""
    small = cv2.resize(overview, (96, 64), interpolation=cv2.INTER_AREA)
    return float(np.std(cv2.GaussianBlur(small, (0, 0), 1) - cv2.GaussianBlur(small, (0, 0), 8)))


def _with_residuals(registration: BandRegistration, bands: Sequence[CorrectedBand]) -> BandRegistration:
    """The same maps, with the misregistration and the blur that these bands show under them."""
    places, every = np.array(sampled_places(bands)), np.arange(len(bands))
    try:
        sampled = registration.alignment.interpolated(every, places)
        measured = measure_alignment(*_pixels([bands[place] for place in places]), sampled)
    except Featureless:
        return registration._replace(is_measured=False)
    kept = {name: getattr(registration.alignment, name) for name in ("maps", "bends", "reference")}
    return registration._replace(
        alignment=replace(measured.interpolated(places, every), **kept), is_measured=True
    )


def register_tiles(
    name: str,
    tiles: Sequence[Sequence[CorrectedBand]],
    align: Align,
    of_chart: Callable[[], Alignment] | None,
) -> list[BandRegistration]:
    """One geometry for all tiles, from the most detailed. A tile whose bands moved is aligned by itself."""
    order = by_detail(tiles)
    shared, source = None, order[0]
    for source in order[:_TRIED_TILES]:
        with suppress(AlignmentError):
            shared = _register(name, tiles[source], align, of_chart)
            break
    common = shared or _register(name, tiles[order[0]], align, of_chart)

    def of_tile(tile: int) -> BandRegistration:
        if tile == source or align == "off":
            return common
        tested = _with_residuals(common, tiles[tile])
        if align == "auto" and tested.is_measured and tested.alignment.centre_residual_px.max() > _MOVED_PX:
            with suppress(AlignmentError):
                refitted = _register(name, tiles[tile], align, None)
                is_alike = refitted.is_measured and refitted.alignment.reference == common.alignment.reference
                if is_alike and refitted.worst_px < tested.worst_px / 2:
                    return refitted
        return tested

    return [of_tile(tile) for tile in range(len(tiles))]


def by_detail(tiles: Sequence[Sequence[CorrectedBand]]) -> list[int]:
    """The tiles in order, by the edges in the quarter of the frame that has fewest."""

    def detail(tile: int) -> float:
        overview = tiles[tile][len(tiles[tile]) // 2].overview
        edges = np.abs(cv2.Laplacian(cv2.GaussianBlur(overview, (0, 0), 1), -1))
        return float(cv2.resize(edges, (2, 2), interpolation=cv2.INTER_AREA).min())

    return sorted(range(len(tiles)), key=detail, reverse=True)


def worst_of(registrations: Sequence[BandRegistration]) -> BandRegistration:
    """The tiles' common maps and blur, with each band's worst misregistration in any of them."""
    measured = [each.alignment for each in registrations if each.is_measured]
    if len(registrations) == 1 or not measured:
        return registrations[0]
    edges = [each.edge_blur_px for each in measured if each.edge_blur_px is not None]
    alignment = replace(
        measured[0],
        centre_residual_px=np.max([each.centre_residual_px for each in measured], axis=0),
        corner_residual_px=np.max([each.corner_residual_px for each in measured], axis=0),
        smear_px=np.max([each.smear_px for each in measured], axis=0),
        blur_px=np.median([each.blur_px for each in measured], axis=0),
        edge_blur_px=float(np.median(edges)) if edges else None,
    )
    alignment = replace(alignment, blur_px=np.sqrt(alignment.blur_px**2 - alignment.blur_px.min() ** 2))
    return registrations[0]._replace(alignment=alignment, is_measured=True)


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


def _pixels(bands: Sequence[CorrectedBand]) -> tuple[BandReader, Floats]:
    """A way to read windows of the bands, and their overviews."""

    def read(band: int, rows: slice, columns: slice) -> Floats:
        return bands[band].read(rows, columns)

    return read, np.array([each.overview for each in bands])
