"""The pictures in a camera scan: its charts and objects, as corrected and aligned responses."""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np

from ..base import InputError
from ..base.errors import some
from ..storage import Band, Role, Scan, Tile
from .alignment import Alignment, AlignmentError
from .correction import Align, ImageSource
from .correction.aligned import AlignedBands, FrameImage
from .correction.corrected import CorrectedBand, correct
from .correction.faults import reference_shown
from .correction.figures import capture_figures
from .correction.lens import fit_lens
from .correction.lighting.reduction import CameraReferences
from .correction.registration import BandRegistration, by_detail, follow, register_tiles, worst_of
from .correction.sharpness import SharpnessMatched
from .mosaic import Mosaic, TileLayout, place_tiles, require_few_enough
from .warp import Warp

# The overviews of all of a mosaic's tiles together hold about this many values, but each keeps this many a side.
_TILE_OVERVIEW_VALUES, _SMALLEST_OVERVIEW_PX = 8_000_000, 160


@dataclass(frozen=True, eq=False)
class _Subject:
    """A chart or an object: for each of its tiles, the fitted bands and their maps. One frame is one tile."""

    name: str
    tiles: Sequence[Tile | None]
    bands: list[list[CorrectedBand]]
    registrations: list[BandRegistration]
    layout: TileLayout | None


class ScanImages:
    """A camera scan whose references are reduced once, for all of its pictures.

    `bands` are those that feed an estimate. The others are `kept`: any whose use says so, or that `keep` names.
    With neither white nor flat, a response of 1 is `unit_counts` a second: by default, the sensor's range.
    """

    def __init__(
        self, scan: Scan, align: Align = "auto", keep: Collection[str] = (), unit_counts: float | None = None
    ) -> None:
        if scan.header.instrument != "camera":
            raise InputError(f"{scan.path} is an angle scan, not an image. Use `process` or `angles select`.")
        if align not in get_args(Align):
            raise InputError(f"'{align}' is no way to align. Choose auto, chart or off.")
        if align == "chart" and not scan.current(Role.CHART):
            raise InputError(f'{scan.path} has no chart to align on. Leave out `align="chart"`.')
        self.scan, self.align = scan, align
        every = scan.header.bands
        self.bands = (
            tuple(band for band in every if band.use == "estimate" and band.name not in keep) or every
        )
        self.kept = tuple(band for band in every if band not in self.bands)
        self._references = CameraReferences(scan, self.kept, unit_counts)
        self.unit_counts = self._references.unit_counts
        self._subjects: dict[tuple[Role, str], _Subject] = {}
        self._images: dict[tuple[Role, str], ImageSource] = {}

    def has(self, role: Role) -> bool:
        return bool(self.scan.current(role))

    def choose_object(self, name: str | None) -> tuple[Role, str]:
        """The object of that name, or the only one. A scan of a chart alone has the chart as its picture."""
        names = self.scan.targets()
        if name in names or (name is None and len(names) == 1):
            return Role.OBJECT, name or names[0]
        if not names and name is None and self.scan.complete and self.has(Role.CHART):
            return Role.CHART, ""
        if not names:
            raise InputError(f"{self.scan.path} holds no object yet. Finish the capture with `resume=True`.")
        alternative = "" if name else "; `process` takes a folder as its output for them all"
        raise InputError(
            f"{self.scan.path} holds {', '.join(map(repr, names))}. Name one of them with `object_name=`{alternative}."
        )

    def choose_chart(self, object_name: str | None) -> tuple[Role, str]:
        """The frames marked as the chart, unless there are none or an object is named as showing it."""
        return (
            (Role.CHART, "") if self.has(Role.CHART) and not object_name else self.choose_object(object_name)
        )

    def image(self, role: Role, target: str = "") -> ImageSource:
        """The bands to estimate from. Soft ones are matched to the sharpest, unless they are spectra already."""
        if (role, target) not in self._images:
            image = self.measured(role, target, self.bands)
            alignment = image.figures.alignment
            can_match = (
                self.scan.header.signal != "reflectance" and not self._references.sensor.has_many_bands
            )
            if can_match and alignment and alignment.fitted_on != "nothing" and any(alignment.soft):
                image = SharpnessMatched(image, np.array(alignment.blur_px))
            self._images[role, target] = image
        return self._images[role, target]

    def measured(self, role: Role, target: str = "", bands: Sequence[Band] | None = None) -> ImageSource:
        """Any bands, by default all, as they were measured. A kept band with no frame is left out."""
        subject = self._subject(role, target)
        wanted = self.scan.header.bands if bands is None else bands
        kept = [
            band for band in wanted if band in self.kept and self._has_frames(band, role, target, subject)
        ]
        present = [band for band in wanted if band in self.bands or band in kept]
        if not present:
            raise self._lacking(subject.name, wanted)
        kept_tiles = self._correct(kept, role, target, subject.tiles)
        tiles = [fitted + more for fitted, more in zip(subject.bands, kept_tiles, strict=True)]
        warps = [registration.warps for registration in subject.registrations]
        notes = self._add_kept_warps(tiles, warps)

        places = [[*self.bands, *kept].index(band) for band in present]
        tiles = [[each[place] for place in places] for each in tiles]
        warps = [[each[place] for place in places] for each in warps]
        registration = worst_of(subject.registrations) if tuple(present) == self.bands else None
        figures = capture_figures(tiles, registration)
        shown = self._reference_shown(role, subject)
        figures = figures.model_copy(update={"notes": (*figures.notes, *notes), "shows_reference": shown})
        if subject.layout:
            return Mosaic(subject.name, subject.layout, tiles, warps, figures)
        if role is Role.OBJECT and (lens := self._lens):
            warps = [[lens.then(warp) for warp in warps[0]]]
            figures = figures.model_copy(update={"lens_px": lens.radial_px})
        return FrameImage(subject.name, AlignedBands(tiles[0], warps[0]), figures)

    def _has_frames(self, band: Band, role: Role, target: str, subject: _Subject) -> bool:
        return all(self._references.take(role, band.setup_name, target, tile) for tile in subject.tiles)

    def _reference_shown(self, role: Role, subject: _Subject) -> str | None:
        """A capture's prompt can be answered without moving anything. Imported files are what their list says."""
        if role is not Role.OBJECT:
            return None
        chart: list[CorrectedBand] = []
        if self.has(Role.CHART) and not self.scan.header.imported_from:
            with suppress(InputError):
                chart = self._correct(self.bands, Role.CHART, "", [None])[0]
        shown = {reference_shown(bands, chart) for bands in subject.bands}
        return shown.pop() if len(shown) == 1 else None

    def _add_kept_warps(self, tiles: list[list[CorrectedBand]], warps: list[list[Warp]]) -> list[str]:
        """Each kept band follows the nearest fitted one. Returns notes on those that could not."""
        notes = []
        clearest = tiles[by_detail(tiles)[0]] if len(tiles) > 1 else tiles[0]
        can_align = self.align != "off" and not self._references.sensor.has_many_bands
        for kept in clearest[len(self.bands) :]:
            leader = self.bands.index(_nearest(kept.band, self.bands, self.scan.header.bands))
            step = follow(kept, clearest[leader]) if can_align else None
            if can_align and not step:
                notes.append(
                    f"Band '{kept.band.name}' could not be aligned, and is placed as '{self.bands[leader].name}' is."
                )
            for of_tile in warps:
                of_tile.append(of_tile[leader].then(step or Warp.scaling()))
        return notes

    def _subject(self, role: Role, target: str) -> _Subject:
        if (role, target) not in self._subjects:
            if role is Role.OBJECT:
                self._forget_objects()
            self._subjects[role, target] = self._measure_subject(role, target)
        return self._subjects[role, target]

    def _measure_subject(self, role: Role, target: str) -> _Subject:
        name = target or str(role)
        positions = (reading.position for reading in self.scan.current(role, target))
        named = list(dict.fromkeys(position.tile for position in positions if position.tile))
        require_few_enough(named, self._references.sensor.shape)
        tiles: Sequence[Tile | None] = named if len(named) > 1 else [None]
        bands = self._correct(self.bands, role, target, tiles)
        if len({band.lighting.scale for each in bands for band in each}) > 1:
            raise InputError(
                f"{self.scan.path} has a white or flat for only some bands. Import one for each band."
            )
        of_chart = self._of_chart if role is not Role.CHART and self.has(Role.CHART) else None
        try:
            registrations = register_tiles(name, bands, self.align, of_chart)
        except AlignmentError as error:
            raise AlignmentError(
                f"{self.scan.path}, '{name}': {error} If the object is just plain, use `align=\"chart\"`; "
                'if the rig needs no alignment, `align="off"`.'
            ) from None
        layout = None
        if len(named) > 1:
            frames = [each[registrations[0].alignment.reference] for each in bands]
            layout = place_tiles(named, frames, self.scan.header.pixels_per_inch)
        return _Subject(name, tiles, bands, registrations, layout)

    def _forget_objects(self) -> None:
        """A scan may hold thousands, and they are processed one after another."""
        self._subjects = {key: each for key, each in self._subjects.items() if key[0] is not Role.OBJECT}
        self._images = {key: each for key, each in self._images.items() if key[0] is not Role.OBJECT}

    def _of_chart(self) -> Alignment:
        return self._subject(Role.CHART, "").registrations[0].alignment

    @cached_property
    def _lens(self) -> Warp | None:
        """From the grid target if there is one, and otherwise the chart."""
        if self.align == "off":
            return None
        middle = self.bands[(len(self.bands) - 1) // 2]
        for role in (Role.GRID, Role.CHART):
            if shown := [band for band in self.bands if self._references.take(role, band.setup_name)]:
                band = _nearest(middle, shown, self.bands)
                target = self._correct([band], role, "", [None])[0][0]
                return fit_lens(target.overview, target.cell_px, self._references.sensor.shape)
        return None

    def _correct(
        self, bands: Sequence[Band], role: Role, target: str, tiles: Sequence[Tile | None]
    ) -> list[list[CorrectedBand]]:
        """The bands of each tile."""
        height, width = self._references.sensor.coarse_shape
        binning = math.ceil(
            math.sqrt(len(tiles) * len(self.scan.header.bands) * height * width / _TILE_OVERVIEW_VALUES)
        )
        binning = max(min(binning, max(height, width) // _SMALLEST_OVERVIEW_PX), 1) if len(tiles) > 1 else 1
        corrected = []
        for tile in tiles:
            takes = [self._references.take(role, band.setup_name, target, tile) for band in bands]
            if missing := [band for band, take in zip(bands, takes, strict=True) if not take]:
                raise self._lacking((target or str(role)) + (f", tile {tile.label}" if tile else ""), missing)
            corrected.append([each.coarser(binning) for each in correct(self._references, takes, bands)])
        return corrected

    def _lacking(self, name: str, bands: Sequence[Band]) -> InputError:
        return InputError(
            f"{self.scan.path} has no frame of '{name}' in {some([band.name for band in bands])}. "
            "Finish the capture with `resume=True`, or import it with every band."
        )


def _nearest(band: Band, others: Sequence[Band], order: Sequence[Band]) -> Band:
    """In wavelength, or where that is unknown, in the scan's order."""
    if band.wavelength_nm and all(other.wavelength_nm for other in others):
        return min(others, key=lambda other: abs((other.wavelength_nm or 0) - (band.wavelength_nm or 0)))
    return min(others, key=lambda other: abs(order.index(other) - order.index(band)))
