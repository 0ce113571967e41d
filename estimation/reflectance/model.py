"""Everything that a fitted estimator predicts with.

Responses here are scaled to about 1 on white.
"""

from dataclasses import dataclass

import numpy as np

from ...spectra import Floats, resample
from .camera import ForwardModel, fit_camera, working_grid
from .maps import Map
from .plausibility import PaintDensity
from .prior import plausible_paints
from .training import TYPICAL_NOISE, Noise, Training
from .uncertainty import ErrorScale, Familiar

_KNOWN_PAINTS = 6000
_LIBRARY_SHARE = 0.2
_VIOLET_SPREAD, _VIOLET_FADES_NM = 0.3, 15


@dataclass(frozen=True, eq=False)
class Predictor:
    """From responses to spectra, their uncertainty, and whether they are familiar."""

    map: Map
    error: ErrorScale
    familiar: Familiar


@dataclass(frozen=True, eq=False)
class ResponseModel:
    """From spectra to responses: the camera, one pixel's noise, and what paints look like through them."""

    camera: ForwardModel
    noise: Noise
    density: PaintDensity

    @classmethod
    def of(cls, training: Training) -> tuple["ResponseModel", Familiar]:
        rng, grid = np.random.default_rng(training.seed), working_grid(training.wavelengths_nm)
        camera, _ = fit_camera(training)
        noise = training.noise or TYPICAL_NOISE
        library = training.reflectance[:0] if training.library is None else training.library
        measured_paints = [(resample(library, training.wavelengths_nm, grid), _LIBRARY_SHARE)]
        paints = resample(
            plausible_paints(_KNOWN_PAINTS, grid, rng, measured_paints), grid, training.wavelengths_nm
        )
        # Binders absorb, scatter and fluoresce in the violet far more than pigments explain.
        violet = np.exp(-np.maximum(training.wavelengths_nm - 400, 0) / _VIOLET_FADES_NM)
        paints = paints * np.exp(rng.normal(0, _VIOLET_SPREAD, (len(paints), 1)) * violet)
        simulated = noise.added_to(camera.with_misfit(camera.ideal(paints), rng), rng)
        measured = np.vstack([training.responses, camera.ideal(library)])
        familiar = Familiar.of(simulated, measured, camera.white, noise)
        return cls(camera, noise, PaintDensity.of(simulated)), familiar

    @classmethod
    def implied_by(cls, predictor: Predictor, wavelengths_nm: Floats) -> "ResponseModel":
        """For a format 1 model, which does not hold its camera: the one that its own estimates imply."""
        rng, familiar = np.random.default_rng(0), predictor.familiar
        # Near the middle of the familiar responses, where every method is at its best.
        offsets = rng.normal(0, 0.1, (len(familiar.centre), 200))
        roots = familiar.centre + np.linalg.solve(familiar.to_unit_ball, offsets)
        responses = np.maximum(roots**2 - familiar.dark_offset, 0).T
        return cls.of(Training(responses, predictor.map(responses), wavelengths_nm))[0]

    def pixels(self, reflectance: Floats, rng: np.random.Generator) -> Floats:
        """Responses such as single pixels of these paints would give."""
        return self.noise.added_to(self.camera.with_misfit(self.camera.ideal(reflectance), rng), rng)
