"""One object of a scan, seen through a model: its spectra window by window, and the figures that judge them."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from ...base import InputError
from ...base.threads import map_blocks, slices
from ...estimation import Estimator, Noise
from ...spectra import Floats
from ...storage import Mask, Sample
from ...storage.arrays import Arrays, in_group
from ...storage.painting_records import ChartTest, ImageRecord, MadeFrom
from ..analysis.spots import MeasuredSpots, guide_by_spots
from ..correction import ImageSource
from ..quality.object_checks import ObjectSample, object_checks
from ..scan_images import ScanImages
from ..windows import MaskedPlanes
from .effects import effect_spectra, noise_by_chart
from .glare import find_glare
from .model import CameraModel
from .patches import measure_noise
from .validation import TestedChart, chart_in_picture, charts_of_scan

# A quick look reads this many thin strips, which tell a masked share to about half a point.
_QUICK_STRIPS, _QUICK_STRIP_ROWS = 32, 2
_READ_WHOLE_UP_TO_PX = 500_000


class Painting:
    """`image` holds the fitted bands; `overview` is their block means, in the model's order.

    `guided` is the model as the spots have adapted it to this object. Charts are judged by `model` itself.
    Give `charts`, from `charts_of_scan`, to read them only once for several objects.
    """

    def __init__(
        self,
        images: ScanImages,
        model: CameraModel,
        object_name: str | None,
        spots: MeasuredSpots | None = None,
        charts: Sequence[TestedChart] | None = None,
    ) -> None:
        self.images, self.model = images, model
        self.shown = images.choose_object(object_name)
        self.image = images.image(*self.shown)
        self._order = model.band_order(self.image)
        self.overview = self._in_order(self.image.overview())
        charts = charts_of_scan(model, images) if charts is None else charts
        self.charts = charts or chart_in_picture(model, images, self.image)
        self._white = self._brightest_paint()
        # Without a flat, what is brighter than white may just be nearer the lamp.
        has_flat = None not in self.image.figures.unevenness
        self._glare = find_glare(self.overview, self._white) if has_flat and self._white is not None else None
        self.simulated = (
            images.scan.header.simulated or model.record.simulated or bool(spots and spots.simulated)
        )
        self.guided, self._guidance = model, None
        if spots:
            self._guidance = guide_by_spots(self._fitted_estimator(), spots, self.read, self.image.shape)
            arrays = model.arrays | in_group(self._guidance.estimator.to_arrays(), "estimator")
            self.guided = replace(model, estimator=self._guidance.estimator, arrays=arrays)

    def read(self, rows: slice, columns: slice) -> MaskedPlanes:
        """A window's responses in the model's order, and its mask. Safe from any thread."""
        planes, mask = self.image.read(rows, columns)
        if self._glare is not None:
            y, x = (np.arange(part.start, part.stop) // self.image.cell_px for part in (rows, columns))
            mask[self._glare.take(y, 0, mode="clip").take(x, 1, mode="clip")] |= np.uint8(Mask.GLARE)
        return self._in_order(planes), mask

    def estimate(self, planes: Floats, mask: NDArray[np.uint8]) -> tuple[Floats, Floats]:
        """The (wavelength, y, x) spectra of responses and their uncertainty. Adds unfamiliar pixels to `mask`."""
        estimator = self.guided.estimator
        spectra = np.empty((len(estimator.wavelengths_nm), *mask.shape), np.float32)
        uncertainty, unfamiliar = np.empty(mask.shape, np.float32), np.empty(mask.shape, bool)
        estimator.predict_planes(
            planes.reshape(len(planes), -1),
            spectra.reshape(len(spectra), -1),
            uncertainty.ravel(),
            unfamiliar.ravel(),
        )
        mask[unfamiliar] |= np.uint8(Mask.UNFAMILIAR)
        return spectra, uncertainty

    def sampled_mask(self) -> NDArray[np.uint8]:
        """Evenly spread rows of the mask, without estimating the whole picture."""

        def masked(rows: slice) -> NDArray[np.uint8]:
            planes, mask = self.read(rows, slice(0, self.image.shape[1]))
            self.estimate(planes, mask)
            return mask

        return np.concatenate(map_blocks(masked, _quick_strips(self.image.shape)))

    def describe(
        self, made_from: MadeFrom, mask_counts: NDArray[np.intp], rough_mask: NDArray[np.uint8]
    ) -> tuple[ImageRecord, Arrays]:
        """The result's record, and the arrays that its verdict and report need.

        `mask_counts` tells how many pixels have each mask value; `rough_mask` is the mask at any smaller size.
        """
        model, charts = self.model, tuple(each.figures for each in self.charts)
        size = self.overview.shape[:0:-1]
        # Unfamiliar pixels stay in the sample: they are the ones that show a wrong band. Drift masks everything.
        faults = (Mask.UNFAMILIAR | Mask.DRIFT).removed_from(rough_mask)
        is_paint = cv2.resize(faults, size, interpolation=cv2.INTER_NEAREST) == 0
        sample = ObjectSample(self.image, self._order, self.overview, is_paint, self._white)

        arrays = {
            name: array
            for name, array in self.guided.arrays.items()
            if name.startswith(("estimator/", "left_out/"))
        }
        for each in self.charts:
            arrays |= each.arrays
        # A fault in the chart that the model was fitted to is in every spectrum, however good today's chart is.
        every_chart = (*charts, *model.record.charts)
        if charts or self._guidance:
            arrays |= effect_spectra(model, sample.responses, every_chart, self._noise(every_chart))
        checks = object_checks(sample, model, next((each for each in every_chart if each.light), None))
        record = describe_picture(self.images, self.image, made_from, mask_counts)
        notes = record.notes
        if guidance := self._guidance:
            checks, notes, arrays = checks + guidance.checks, notes + guidance.notes, arrays | guidance.arrays
        judged = {"charts": charts, "checks": checks, "notes": notes}
        return record.model_copy(update=judged | {"model": model.record, "simulated": self.simulated}), arrays

    def _noise(self, charts: Sequence[ChartTest]) -> Noise:
        """In the model's order. Without any chart, the paint's own texture counts as noise too."""
        read_noise = self.image.noise[self._order]
        return noise_by_chart(charts, read_noise) or Noise(
            np.asarray(measure_noise(self.image).shot)[self._order], read_noise
        )

    def _fitted_estimator(self) -> Estimator:
        if not isinstance(self.model.estimator, Estimator):
            raise InputError("A cube has no estimator for spots to guide. Leave out `spots=`.")
        return self.model.estimator

    def _in_order(self, planes: Floats) -> Floats:
        return planes if self._order == sorted(self._order) else planes[self._order]

    def _brightest_paint(self) -> Floats | None:
        """Each band's response to a perfect white, or to the chart's whitest patch if that is said to be more."""
        whites = [np.ones(len(self._order))] if self.image.scale == "white" else []
        for chart in self.charts:
            if chart.figures.light:
                whitest = max(chart.arrays[f"{chart.figures.role}/reference"].max(), 1)
                whites.append(whitest * np.array(chart.figures.light.level))
        return np.max(whites, axis=0) if whites else None


def _quick_strips(shape: tuple[int, int]) -> list[slice]:
    height, width = shape
    if height * width <= _READ_WHOLE_UP_TO_PX or height < _QUICK_STRIPS * _QUICK_STRIP_ROWS:
        return slices(height, 128)
    tops = (
        int((strip + 0.5) * height / _QUICK_STRIPS) - _QUICK_STRIP_ROWS // 2 for strip in range(_QUICK_STRIPS)
    )
    return [slice(top, top + _QUICK_STRIP_ROWS) for top in tops]


def count_mask(mask: NDArray[np.uint8]) -> NDArray[np.intp]:
    """How many pixels have each of the 256 values."""
    counts = np.bincount(mask[mask != 0], minlength=256)
    counts[0] = mask.size - counts.sum()
    return counts


def describe_picture(
    images: ScanImages,
    image: ImageSource,
    made_from: MadeFrom,
    mask_counts: NDArray[np.intp],
) -> ImageRecord:
    """The part of a result's record that needs no model."""
    scan, header = images.scan, images.scan.header
    shares = mask_counts / mask_counts.sum()
    return ImageRecord(
        simulated=header.simulated,
        object=next((each for each in header.objects if each.name == image.name), Sample(name=image.name)),
        operator=header.operator,
        started=header.started or "",
        pixels_per_inch=header.pixels_per_inch,
        scan=scan.identity,
        complete=scan.complete,
        model=None,
        made_from=made_from,
        capture=image.figures,
        masked={reason.describe(): float(shares[np.arange(256) & reason > 0].sum()) for reason in Mask},
        notes=image.figures.notes,
    )
