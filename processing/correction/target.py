"""One subject of a scan as an image of responses: corrected, then aligned with a single resampling."""

import math
from contextlib import suppress
from typing import Literal, TypeAlias, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

from ...base import InputError
from ...base.threads import map_blocks
from ...spectra import Floats
from ...storage import Mask, Role, Scan
from ..alignment import UNSURE_PX, Alignment, AlignmentError, Featureless, fit_alignment
from .band import CorrectedBand
from .frames import coarse_cell_px
from .lighting import MAX_CORRECTED_DRIFT, BandReferences, Scale

Window: TypeAlias = tuple[Floats, NDArray[np.uint8]]
"""Responses as (bands, y, x), and their (y, x) mask."""

Align: TypeAlias = Literal["auto", "chart", "off"]

_CUBIC_REACH_PX = 3
_WARP = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
_DETECTABLE_SIGMAS = 3


class CameraScan:
    """A camera scan whose references are reduced once, for all of its subjects."""

    def __init__(self, scan: Scan, align: Align = "auto") -> None:
        if scan.header.instrument != "camera":
            raise InputError(
                f"{scan.path} is an angle scan, not an image. Use `spectrarig process` or `angles`."
            )
        if align not in get_args(Align):
            raise InputError(f"'{align}' is no way to align. Choose auto, chart or off.")
        self.scan, self.align = scan, align
        self.references = [BandReferences(scan, band) for band in scan.header.bands]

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
            raise InputError(f"{self.scan.path} holds no object yet. Finish it with `capture --resume`.")
        raise InputError(
            f"{self.scan.path} holds {', '.join(map(repr, names))}. Name one of them with --object"
            + ("." if name else ", or give a folder as the output to get them all.")
        )

    def choose_chart(self, object_name: str | None) -> tuple[Role, str]:
        """The frames marked as the chart, unless there are none or an object is named as showing it."""
        return (
            (Role.CHART, "") if self.has(Role.CHART) and not object_name else self.choose_object(object_name)
        )

    def subject(self, role: Role, target: str = "") -> "Subject":
        return Subject(self, role, target)


class Subject:
    """`notes` tells the user what could not be done as usual."""

    def __init__(self, source: CameraScan, role: Role, target: str) -> None:
        scan = source.scan
        self.name = target or str(role)
        self.shape = (scan.header.shape[0], scan.header.shape[1])
        self.notes: list[str] = []
        frames = [each.frames(role, target) for each in source.references]
        if missing := [band.name for band, found in zip(scan.header.bands, frames, strict=True) if not found]:
            raise InputError(
                f"{scan.path} has no frame of '{self.name}' in {', '.join(missing)}. "
                "Finish the scan with `capture --resume`, or import it with every band."
            )
        pairs = list(zip(source.references, frames, strict=True))
        self.bands = map_blocks(lambda pair: CorrectedBand(*pair), pairs)
        if len({band.lighting.scale for band in self.bands}) > 1:
            raise InputError(
                f"{scan.path} has a white or flat for only some bands. Import one for each band."
            )
        self.scale: Scale = self.bands[0].lighting.scale
        self._everywhere = Mask(0) if all(map(_has_light, self.bands)) else Mask.WEAK
        if any(abs(band.lighting.drift or 0) > MAX_CORRECTED_DRIFT for band in self.bands):
            self._everywhere |= Mask.DRIFT
        fitted = self._align(source, role)
        self.is_aligned, self.alignment = (
            fitted is not None,
            fitted or Alignment.identity(len(self.bands), self.shape),
        )
        self._valid = self._covered_by_all()

    def _align(self, source: CameraScan, role: Role) -> Alignment | None:
        if source.align == "off":
            self.notes.append("Band alignment was turned off, so edges may show coloured fringes.")
            return None
        if source.align == "chart" and role is Role.OBJECT:
            self.notes.append(
                f"'{self.name}' is aligned as the chart was, which holds only if it did not move."
            )
            return source.subject(Role.CHART).alignment
        has_chart = role is Role.OBJECT and source.has(Role.CHART)
        overview = np.array([band.coarse_counts for band in self.bands])
        names = [band.name for band in self.bands]
        try:
            fitted = fit_alignment(
                lambda band, *window: self.bands[band].read(*window)[0], self.shape, overview, names
            )
        except Featureless:
            if has_chart:
                self.notes.append(
                    f"'{self.name}' has no detail to align on, so it is aligned as the chart was."
                )
                return source.subject(Role.CHART).alignment
            self.notes.append(f"'{self.name}' has no detail to align on, so its bands were left as they are.")
            return None
        except AlignmentError as error:
            raise AlignmentError(
                f"{source.scan.path}, '{self.name}': {error} If the object is just plain, use --align chart; "
                "if the rig needs no alignment, --align off."
            ) from None
        if has_chart and fitted.corner_residual_px.max() > UNSURE_PX:
            with suppress(AlignmentError):
                return fitted.steadied_by(source.subject(Role.CHART).alignment)
        return fitted

    def read(self, rows: slice, columns: slice) -> Window:
        """Any window inside the frame, from any thread."""
        size = (rows.stop - rows.start, columns.stop - columns.start)
        planes = np.empty((len(self.bands), *size), np.float32)
        mask = np.full(size, self._everywhere, np.uint8)
        unseen = np.ones(size, bool)
        for plane, band, affine in zip(planes, self.bands, self.alignment.maps, strict=True):
            mask |= self._read_band(band, affine, rows, columns, plane)
            unseen &= plane < _DETECTABLE_SIGMAS * band.noise
        mask[unseen] |= np.uint8(Mask.WEAK)
        left, top, right, bottom = self._valid - (columns.start, rows.start) * 2
        for outside in (
            mask[: max(top, 0)],
            mask[max(bottom, 0) :],
            mask[:, : max(left, 0)],
            mask[:, max(right, 0) :],
        ):
            outside |= np.uint8(Mask.BORDER)
        return planes, mask

    def _read_band(
        self, band: CorrectedBand, affine: Floats, rows: slice, columns: slice, out: Floats
    ) -> NDArray[np.uint8]:
        if np.array_equal(affine, np.eye(2, 3)):
            out[:], mask = band.read(rows, columns)
            return mask
        corners = np.array(
            [(x, y, 1) for x in (columns.start, columns.stop) for y in (rows.start, rows.stop)]
        )
        reached = corners @ affine.T
        size = np.array(self.shape[::-1])
        start = np.clip(np.floor(reached.min(axis=0)).astype(int) - _CUBIC_REACH_PX, 0, size - 1)
        stop = np.clip(np.ceil(reached.max(axis=0)).astype(int) + _CUBIC_REACH_PX, start + 1, size)
        values, mask = band.read(slice(start[1], stop[1]), slice(start[0], stop[0]))
        local = np.column_stack([affine[:, :2], reached[0] - start])
        cv2.warpAffine(values, local, out.shape[::-1], out, _WARP, cv2.BORDER_REPLICATE)
        warped = np.zeros(out.shape, np.uint8)
        for reason in (Mask.SATURATED, Mask.WEAK, Mask.MISSING) if mask.any() else ():
            # A bad value spoils every output pixel that the cubic draws from it.
            if (bad := mask & np.uint8(reason)).any():
                spread = cv2.dilate(bad, np.ones((5, 5), np.uint8))
                flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
                warped |= np.asarray(cv2.warpAffine(spread, local, out.shape[::-1], flags=flags), np.uint8)
        return warped

    def _covered_by_all(self) -> NDArray[np.intp]:
        """The left, top, right and bottom of the output pixels that every band saw."""
        right, bottom = self.shape[1] - 1, self.shape[0] - 1
        corners = np.array([(0, 0, 1), (right, 0, 1), (right, bottom, 1), (0, bottom, 1)])
        x, y = np.array([corners @ cv2.invertAffineTransform(each).T for each in self.alignment.maps]).T
        edges = (x[[0, 3]].max(), y[[0, 1]].max(), x[[1, 2]].min(), y[[2, 3]].min())
        return np.array([*map(math.ceil, edges[:2]), *(math.floor(edge) + 1 for edge in edges[2:])])

    def overview(self) -> Floats:
        """The whole picture in block means of `coarse_cell_px`, as (bands, y, x)."""
        cell = coarse_cell_px(self.shape)
        if cell == 1:
            return self.read(slice(0, self.shape[0]), slice(0, self.shape[1]))[0]
        planes = np.empty((len(self.bands), *self.bands[0].coarse_counts.shape), np.float32)
        for plane, band, affine in zip(planes, self.bands, self.alignment.maps, strict=True):
            centre = np.full(2, (cell - 1) / 2)
            scaled = np.column_stack([affine[:, :2], (affine @ (*centre, 1) - centre) / cell])
            coarse = band.coarse_counts * band.lighting.per_rate * band.per_count
            cv2.warpAffine(coarse, scaled, plane.shape[::-1], plane, _WARP, cv2.BORDER_REPLICATE)
        return planes


def _has_light(band: CorrectedBand) -> bool:
    return bool(np.percentile(band.coarse_counts[::3, ::3], 99.5) > _DETECTABLE_SIGMAS * band.dark.noise)
