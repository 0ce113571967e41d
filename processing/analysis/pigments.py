"""Which paints of a library could have given a spectrum. A few bands suggest a pigment; they never prove one."""

from typing import NamedTuple

import numpy as np

from ...base import InputError
from ...spectra import Floats, Spectra, absorption_ratio, opaque_reflectance, rmse

PIGMENT_CAUTION = (
    "Candidates only: a few bands cannot identify a pigment, and estimates resemble the training paints."
)

_STRENGTHS = np.geomspace(1 / 16, 4, 37)
_GOOD_DISTANCE = 0.025


class Candidate(NamedTuple):
    """`strength` is K/S relative to the library's sample: below 1 it is a tint with white.

    `distance` is the RMSE between square roots of reflectance, so that dark paints do not all look alike.
    """

    name: str
    distance: float
    strength: float
    is_good: bool


def match_pigments(
    reflectance: Floats, wavelengths_nm: Floats, library: Spectra, count: int = 5
) -> list[Candidate]:
    """The nearest paints, best first. If none `is_good`, the answer is "no good match"."""
    shared = (wavelengths_nm >= library.wavelengths_nm[0]) & (wavelengths_nm <= library.wavelengths_nm[-1])
    if shared.mean() < 0.8:
        raise InputError(
            f"{library.source} covers too little of the result's wavelengths. Use a wider library."
        )
    ratios = absorption_ratio(library.resampled(wavelengths_nm[shared]).values)
    target = np.sqrt(np.maximum(reflectance[shared], 0))
    distances = np.array([rmse(target, np.sqrt(opaque_reflectance(each * ratios))) for each in _STRENGTHS])
    nearest, strengths = distances.min(axis=0), _STRENGTHS[distances.argmin(axis=0)]
    return [
        Candidate(
            library.names[row],
            float(nearest[row]),
            float(strengths[row]),
            bool(nearest[row] < _GOOD_DISTANCE),
        )
        for row in np.argsort(nearest)[:count]
    ]
