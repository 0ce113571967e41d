"""A fitted estimator, with what it takes to apply it safely to another scan."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...base import FilePath, InputError
from ...base.threads import map_blocks
from ...estimation import Estimator, estimator_from_arrays
from ...spectra import Floats
from ...spectra.colorimetry import encode_srgb, has_colour, rgb_weights
from ...storage import Band, Scan, StoredModel, read_model
from ...storage.arrays import Arrays
from ...storage.painting_records import CameraModelRecord, ModelBand
from ..correction import Align, ImageSource
from ..scan_images import ScanImages
from .cubes import MeasuredSpectra

_SCALES = {"white": "a white reference", "flat": "a flat but no white", "exposure": "neither flat nor white"}
_SAME_FILTER_NM = 2
_STRIP_PIXELS = 16_000


@dataclass(frozen=True, eq=False)
class CameraModel:
    """`arrays` holds the estimator, the matrix for previews, and the charts' patches."""

    record: CameraModelRecord
    arrays: Arrays
    estimator: Estimator | MeasuredSpectra
    name: str = "The model"

    @classmethod
    def load(cls, path: FilePath) -> Self:
        stored = read_model(path, "camera")
        estimator = estimator_from_arrays(stored.under("estimator"))
        return cls(stored.record(CameraModelRecord), stored.arrays, estimator, str(path))

    @property
    def stored(self) -> StoredModel:
        return StoredModel.of(self.record, self.arrays)

    @property
    def band_names(self) -> list[str]:
        return [band.name for band in self.record.bands]

    def open_images(self, scan: Scan, align: Align) -> ScanImages:
        """The scan's pictures in this model's bands and units. Refuses a scan through other filters."""
        usable = {band.name.casefold(): band for band in scan.header.bands if band.use == "estimate"}
        for ours in self.record.bands:
            theirs = usable.pop(ours.name.casefold(), None)
            if theirs is None or not _same_filter(ours, theirs):
                raise InputError(
                    f"{self.name} was made for other filters: {_listed(self.record.bands)}. {scan.path} has "
                    f"{_listed(scan.header.bands)}. Calibrate on a chart captured through the scan's filters."
                )
        return ScanImages(scan, align, [band.name for band in usable.values()], self.record.unit_counts)

    def band_order(self, image: ImageSource) -> list[int]:
        """For each of the model's bands, its place in the picture. Refuses a picture on another scale."""
        if image.scale != self.record.scale:
            raise InputError(
                f"{self.name} was made from a scan with {_SCALES[self.record.scale]}, but this scan has "
                f"{_SCALES[image.scale]}, so their numbers differ in scale. Give both the same references."
            )
        names = [band.name.casefold() for band in image.bands]
        return [names.index(name.casefold()) for name in self.band_names]

    def preview(self, planes: Floats) -> NDArray[np.uint8]:
        """(bands, y, x) responses, in the model's order, as sRGB under D65."""
        picture = np.empty((*planes.shape[1:], 3), np.uint8)
        weights = self.arrays["preview_weights"].astype(np.float32)
        step = max(_STRIP_PIXELS // planes.shape[2], 1)

        def paint(top: int) -> None:
            spectra = self.estimator.predict(np.moveaxis(planes[:, top : top + step], 0, -1))
            picture[top : top + step] = encode_srgb(spectra @ weights)

        map_blocks(paint, range(0, planes.shape[1], step))
        return picture


def preview_weights(wavelengths_nm: Floats) -> Floats:
    """The matrix from a spectrum to linear sRGB, or to grey if it is too narrow for a colour."""
    if has_colour(wavelengths_nm):
        return rgb_weights(wavelengths_nm)
    return np.full((len(wavelengths_nm), 3), 1 / len(wavelengths_nm))


def _same_filter(ours: ModelBand, theirs: Band) -> bool:
    if ours.wavelength_nm is None or theirs.wavelength_nm is None:
        return True
    return abs(ours.wavelength_nm - theirs.wavelength_nm) <= _SAME_FILTER_NM


def _listed(bands: Iterable[ModelBand | Band]) -> str:
    return ", ".join(
        f"{band.name} ({band.wavelength_nm:g} nm)" if band.wavelength_nm else band.name for band in bands
    )
