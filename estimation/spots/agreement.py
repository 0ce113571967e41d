"""Whether the probe and the camera saw the same paint, allowing for their different geometry."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats
from ..reflectance.camera import ForwardModel

# A hand-held probe's distance and tilt change its signal by about 5 % from spot to spot.
_SPOT_GAIN_SPREAD, _MAX_SPOT_GAIN = 0.05, 1.25
# Misfits are over the square root of the response. A spot is wrong at several times the median misfit,
# but never under the first limit (5 % of a mid grey) and always over the second.
_WRONG_PER_MEDIAN, _WRONG_BETWEEN = 5, (0.02, 0.045)
# What a right spot's misfit typically is.
_USUAL_MISFIT = 0.004
# Spots of much the same brightness cannot tell an offset from a gain. It is then taken to be a gain.
_LEAST_CONTRAST = 0.1
# With more wrong than this, the spots that agree may do so by chance.
_MAX_WRONG_SHARE = 1 / 3
# Glare is the lamp's own colour: it differs between bands by less than this share.
_VEIL_EVENNESS = 0.15


@dataclass(frozen=True, eq=False)
class ProbeAgreement:
    """The camera saw `gain` × the probe's reflectance + `offset`, over all the spots."""

    gain: float
    offset: float
    spectra: Floats
    """The probe's spectra as the camera's geometry would give them."""
    wrong: NDArray[np.bool_]
    """The spots whose spectrum is not of the paint that the camera saw there."""
    veiled: NDArray[np.bool_]
    """Those of the wrong spots where the camera saw the same extra light in every band, as from glare."""

    @property
    def is_sound(self) -> bool:
        """Whether so few spots are wrong that the rest can be believed."""
        return bool(self.wrong.mean() <= _MAX_WRONG_SHARE)


def compare_with_camera(camera: ForwardModel, responses: Floats, spectra: Floats) -> ProbeAgreement:
    """For the spots' mean responses (spots, bands) and the probe's spectra (spots, wavelengths)."""
    white = camera.white - camera.flare
    seen, expected = (responses - camera.flare) / white, spectra @ camera.system.T / white
    weights = 1 / (np.abs(seen) + 0.02)
    gain, offset = _robust_line(expected.mean(axis=1), seen.mean(axis=1))
    for _ in range(3):
        spot_gains, misfits = _spot_gains(seen - offset, gain * expected, weights)
        limit = np.clip(_WRONG_PER_MEDIAN * np.median(misfits), *_WRONG_BETWEEN)
        wrong = (misfits > limit) | (np.abs(np.log(spot_gains)) > np.log(_MAX_SPOT_GAIN))
        if np.sum(~wrong) > 1:
            gain, offset = _refined_line(expected[~wrong], seen[~wrong], weights[~wrong], gain)
    extra = seen - offset - gain * expected
    veiled = wrong & (extra.std(axis=1) < _VEIL_EVENNESS * extra.mean(axis=1))
    return ProbeAgreement(gain, offset, gain * spot_gains[:, None] * spectra + offset, wrong, veiled)


def _robust_line(expected: Floats, seen: Floats) -> tuple[float, float]:
    """Of the lines through two spots, or one spot and black, that with the least median relative error."""
    points = [(0.0, 0.0), *zip(expected, seen, strict=True)]
    lines = [(1.0, 0.0)]
    for (x0, y0), (x1, y1) in combinations(points, 2):
        if abs(x1 - x0) > _LEAST_CONTRAST and (slope := (y1 - y0) / (x1 - x0)) > 0:
            lines.append((slope, y0 - slope * x0))
    gains, offsets = np.array(lines).T[..., None]
    errors = np.abs(gains * expected + offsets - seen) / (np.abs(seen) + 0.02)
    return lines[np.median(errors, axis=1).argmin()]


def _spot_gains(seen: Floats, expected: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each spot's gain, drawn towards 1, and the misfit that it leaves."""
    pull = (_USUAL_MISFIT / _SPOT_GAIN_SPREAD) ** 2
    gains = (np.sum(weights * seen * expected, axis=1) + pull) / (
        np.sum(weights * expected**2, axis=1) + pull
    )
    misfits = np.sqrt(np.mean(weights * (seen - gains[:, None] * expected) ** 2, axis=1))
    return np.maximum(gains, 1e-6), misfits


def _refined_line(expected: Floats, seen: Floats, weights: Floats, gain: float) -> tuple[float, float]:
    """Least squares in which each spot has its own gain, near the common one."""
    # Black counts as one more, weak, observation.
    normal, target = np.diag([1e-9, 1 / 0.03**2]), np.zeros(2)
    for x, y, weight in zip(expected, seen, weights, strict=True):
        covariance = np.diag(_USUAL_MISFIT**2 / weight) + (gain * _SPOT_GAIN_SPREAD) ** 2 * np.outer(x, x)
        terms = np.column_stack([x, np.ones_like(x)])
        weighted = np.linalg.solve(covariance, terms).T
        normal, target = normal + weighted @ terms, target + weighted @ y
    gain, offset = np.linalg.solve(normal, target)
    return float(gain), float(offset)
