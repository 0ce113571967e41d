"""Whether patches seen by an unknown camera are the ones that a reference describes.

Each band is compared with the reference as seen through a range of plausible filters. In logarithms, the
band's gain is an offset and uneven light is a plane, so neither lowers the correlation. The model has too few
terms to fit a wrong chart, as a free regression on 24 patches can.
"""

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats, Spectra
from ...spectra.chart_layout import Grid
from ...spectra.optics import band_pass

# Added before the logarithm, as a share of the light patches: flare and noise rule below it.
_FLOOR = 0.05
_TRIMMED = 0.1
_GAMMAS = (1.0, 2.2)


class Agreement:
    def __init__(self, reference: Spectra, grid: Grid) -> None:
        nm = reference.wavelengths_nm
        centres = np.linspace(nm[0], nm[-1], 41)[:, None]
        filters = np.vstack([band_pass(nm - centres, 0, width_nm) for width_nm in (24, 60, 120, 240)])
        self._expected = _logarithm(reference.values @ filters.T)
        self._light = np.column_stack([np.ones(grid.patches), grid.cells])[
            :, : 3 if grid.patches >= 12 else 1
        ]

    def score(self, responses: Floats) -> float:
        """The typical band's correlation with its best filter: near 1 for the right patches."""
        return max(float(np.median(self._trimmed_fit(responses, gamma)[0])) for gamma in _GAMMAS)

    def outliers(self, responses: Floats) -> tuple[int, ...]:
        """The patches that are wrong by far more than the rest, and by more than a third."""
        wrong = np.ones(len(responses), bool)
        for gamma in _GAMMAS:
            errors = self._trimmed_fit(responses, gamma)[1]
            usual = np.maximum(1.48 * np.median(np.abs(errors), axis=0), 0.06)
            wrong &= np.mean((errors / usual) ** 2, axis=1) > 5**2
        return tuple(np.flatnonzero(wrong).tolist())

    def _trimmed_fit(self, responses: Floats, gamma: float) -> tuple[Floats, Floats]:
        """Fit without the worst few patches, so that glare on one does not condemn the chart."""
        seen = _logarithm(np.maximum(responses, 0) ** gamma)
        kept = np.arange(len(seen))
        for _ in range(3):
            correlations, slopes, errors = self._fit(seen, kept)
            kept = np.argsort(np.sum(errors**2, axis=1))[: len(seen) - int(_TRIMMED * len(seen))]
        return correlations, errors / np.maximum(slopes, 0.3)

    def _fit(self, seen: Floats, kept: NDArray[np.intp]) -> tuple[Floats, Floats, Floats]:
        inverse = np.linalg.pinv(self._light[kept])
        seen, expected = (each - self._light @ (inverse @ each[kept]) for each in (seen, self._expected))
        seen_size, expected_size = (np.linalg.norm(each[kept], axis=0) + 1e-9 for each in (seen, expected))
        correlations = seen[kept].T @ expected[kept] / np.outer(seen_size, expected_size)
        best, correlation = correlations.argmax(axis=1), correlations.max(axis=1)
        slopes = correlation * seen_size / expected_size[best]
        return correlation, slopes, seen - slopes * expected[:, best]


def _logarithm(values: Floats) -> Floats:
    values = np.maximum(values, 0)
    return np.asarray(np.log(values / (np.quantile(values, 0.9, axis=0) + 1e-30) + _FLOOR))
