"""A fitted estimator, with what it takes to apply it safely to another scan."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...base import FilePath, InputError
from ...base.threads import map_blocks
from ...estimation import Estimator, estimator_from_arrays
from ...spectra import Floats, encode_srgb
from ...storage import Arrays, Scan, StoredModel, read_model
from ..correction.target import Subject

_SCALES = {"white": "a white reference", "flat": "a flat but no white", "exposure": "neither flat nor white"}
_SAME_FILTER_NM = 2
_STRIP_PIXELS = 16_000


@dataclass(frozen=True, eq=False)
class CameraModel:
    """`stored.arrays` holds the estimator, the matrix for previews, and the patches behind the errors."""

    stored: StoredModel
    estimator: Estimator
    name: str = "the model"

    @classmethod
    def load(cls, path: FilePath) -> Self:
        stored = read_model(path, "camera")
        return cls(stored, estimator_from_arrays(stored.under("estimator")), str(path))

    @property
    def details(self) -> dict[str, Any]:
        return self.stored.details

    @property
    def evidence(self) -> Arrays:
        """The charts' patches and overlays, for reports."""
        return {
            name: a for name, a in self.stored.arrays.items() if name.startswith(("chart/", "verification/"))
        }

    def band_order(self, scan: Scan) -> list[int]:
        """For each of the model's bands, its place in the scan. Refuses a scan through other filters."""
        places = {band.name.casefold(): place for place, band in enumerate(scan.header.bands)}
        ours = self.details["bands"]
        if sorted(places) == sorted(band["name"].casefold() for band in ours):
            order = [places[band["name"].casefold()] for band in ours]
            pairs = zip(ours, (scan.header.bands[place] for place in order), strict=True)
            if all(
                abs(a["wavelength_nm"] - b.wavelength_nm) <= _SAME_FILTER_NM
                for a, b in pairs
                if a["wavelength_nm"] and b.wavelength_nm
            ):
                return order

        def listed(bands: Any) -> str:
            return ", ".join(name + (f" ({nm:g} nm)" if nm else "") for name, nm in bands)

        raise InputError(
            f"{self.name} was made for other filters: {listed(band.values() for band in ours)}. {scan.path} "
            f"has {listed(scan.header.bands)}. Calibrate on a chart captured through the scan's filters."
        )

    def require_same_scale(self, subject: Subject, scan: Scan) -> None:
        if subject.scale != self.details["scale"]:
            raise InputError(
                f"{self.name} was made from a scan with {_SCALES[self.details['scale']]}, but {scan.path} has "
                f"{_SCALES[subject.scale]}, so their numbers differ in scale. Give both the same references."
            )

    def preview(self, planes: Floats) -> NDArray[np.uint8]:
        """(bands, y, x) responses, in the model's order, as sRGB under D65."""
        picture = np.empty((*planes.shape[1:], 3), np.uint8)
        weights = self.stored.arrays["preview_weights"].astype(np.float32)
        self.each_strip(
            planes, lambda rows, spectra: np.copyto(picture[rows], encode_srgb(spectra @ weights))
        )
        return picture

    def each_strip(self, planes: Floats, use: Callable[[slice, Floats], None]) -> None:
        """Hand `use` each few rows with their (y, x, wavelength) spectra, which are never all held at once."""
        step = max(_STRIP_PIXELS // planes.shape[2], 1)
        strips = [slice(top, top + step) for top in range(0, planes.shape[1], step)]
        map_blocks(
            lambda rows: use(rows, self.estimator.predict(np.moveaxis(planes[:, rows], 0, -1))), strips
        )
