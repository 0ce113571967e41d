"""The pictures in a camera scan: its charts and objects, as corrected and aligned responses."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np

from ..base import InputError
from ..base.errors import some
from ..storage import Band, Role, Scan, Tile
from .alignment import Alignment, AlignmentError, Warp
from .correction import Align, ImageSource
from .correction.aligned import AlignedBands, FrameImage
from .correction.corrected import CorrectedBand, correct
from .correction.figures import capture_figures
from .correction.lens import fit_lens
from .correction.reduction import References
from .correction.registration import Registration, follow, register
from .correction.sharpness import SharpnessMatched

__all__ = ["Align", "ScanImages"]


@dataclass(frozen=True, eq=False)
class _Frame:
    """A subject's fitted bands, and the maps that align them."""

    name: str
    bands: list[CorrectedBand]
    registration: Registration
    lens: Warp | None


class ScanImages:
    """A camera scan whose references are reduced once, for all of its pictures.

    `bands` are those that feed an estimate. The others are `kept`: any whose use says so, or that `keep` names.
    With neither white nor flat, a response of 1 is `unit_counts` a second: by default, the sensor's range.
    """

    def __init__(
        self, scan: Scan, align: Align = "auto", keep: Collection[str] = (), unit_counts: float | None = None
    ) -> None:
        if scan.header.instrument != "camera":
            raise InputError(f"{scan.path} is an angle scan, not an image. Process it as coatings.")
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
        self._references = References(scan, self.kept, unit_counts)
        self.unit_counts = self._references.unit_counts
        self._frames: dict[tuple[Role, str], _Frame] = {}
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
        alternative = "" if name else ", or give a folder as the output to get them all"
        raise InputError(
            f"{self.scan.path} holds {', '.join(map(repr, names))}. Name one of them with `object_name=`{alternative}."
        )

    def choose_chart(self, object_name: str | None) -> tuple[Role, str]:
        """The frames marked as the chart, unless there are none or an object is named as showing it."""
        return (
            (Role.CHART, "") if self.has(Role.CHART) and not object_name else self.choose_object(object_name)
        )

    def image(self, role: Role, target: str = "") -> ImageSource:
        """The bands to estimate from. Soft ones are matched to the sharpest."""
        if (role, target) not in self._images:
            image = self.measured(role, target, self.bands)
            alignment = image.figures.alignment
            can_match = alignment and alignment.fitted_on != "nothing" and not self._references.sensor.is_cube
            if alignment and can_match and any(alignment.soft):
                image = SharpnessMatched(image, np.array(alignment.blur_px))
            self._images[role, target] = image
        return self._images[role, target]

    def measured(self, role: Role, target: str = "", bands: Sequence[Band] | None = None) -> ImageSource:
        """Any bands, by default all, as they were measured. A kept band with no frame is left out."""
        frame = self._frame(role, target)
        known = dict(zip(self.bands, zip(frame.bands, frame.registration.warps, strict=True), strict=True))
        wanted = self.scan.header.bands if bands is None else bands
        notes = []
        kept = [
            band
            for band in wanted
            if band not in known and self._references.take(role, band.setup_name, target)
        ]
        for each in self._correct(kept, role, target):
            leader, warp = known[_nearest(each.band, self.bands, self.scan.header.bands)]
            if self.align != "off" and not self._references.sensor.is_cube:
                if own := follow(each, leader):
                    warp = warp.then(own)
                else:
                    notes.append(
                        f"Band '{each.band.name}' could not be aligned, and is placed as '{leader.band.name}' is."
                    )
            known[each.band] = each, warp
        chosen = [known[band] for band in wanted if band in known]
        if not chosen:
            raise self._lacking(frame.name, wanted)
        corrected = [each for each, _ in chosen]
        figures = capture_figures([corrected], frame.registration if tuple(wanted) == self.bands else None)
        lens = frame.lens or Warp.scaling()
        lens_px = None if lens.bend is None else float(lens.bend[0])
        figures = figures.model_copy(update={"notes": (*figures.notes, *notes), "lens_px": lens_px})
        return FrameImage(
            frame.name, AlignedBands(corrected, [lens.then(warp) for _, warp in chosen]), figures
        )

    def _frame(self, role: Role, target: str) -> _Frame:
        if (role, target) not in self._frames:
            name = target or str(role)
            bands = self._correct(self.bands, role, target)
            if len({band.lighting.scale for band in bands}) > 1:
                raise InputError(
                    f"{self.scan.path} has a white or flat for only some bands. Import one for each band."
                )
            is_object = role is Role.OBJECT
            try:
                registration = register(
                    name, bands, self.align, self._of_chart if is_object and self.has(Role.CHART) else None
                )
            except AlignmentError as error:
                raise AlignmentError(
                    f"{self.scan.path}, '{name}': {error} If the object is just plain, use `align=\"chart\"`; "
                    'if the rig needs no alignment, `align="off"`.'
                ) from None
            self._frames[role, target] = _Frame(name, bands, registration, self._lens if is_object else None)
        return self._frames[role, target]

    def _of_chart(self) -> Alignment:
        return self._frame(Role.CHART, "").registration.alignment

    @cached_property
    def _lens(self) -> Warp | None:
        """From the grid target if there is one, and otherwise the chart."""
        if self.align == "off":
            return None
        sensor = self._references.sensor
        middle = self.bands[(len(self.bands) - 1) // 2]
        shown = [band for band in self.bands if self._references.take(Role.GRID, band.setup_name)]
        if shown:
            grid = self._correct([_nearest(middle, shown, self.bands)], Role.GRID, "")[0]
            return fit_lens(grid.overview[None], sensor.cell_px, sensor.shape)
        try:
            chart = self.image(Role.CHART) if self.has(Role.CHART) else None
        except InputError:
            return None  # Whatever needs the chart itself will say what is wrong with it.
        return fit_lens(chart.overview(), sensor.cell_px, sensor.shape) if chart else None

    def _correct(
        self, bands: Sequence[Band], role: Role, target: str, tile: Tile | None = None
    ) -> list[CorrectedBand]:
        takes = [self._references.take(role, band.setup_name, target, tile) for band in bands]
        if missing := [band for band, take in zip(bands, takes, strict=True) if not take]:
            raise self._lacking(target or str(role), missing)
        return correct(self._references, takes, bands)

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
