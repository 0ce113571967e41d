"""Everything that a fitted estimator predicts with, and its form as plain arrays.

Responses here are scaled to about 1 on white.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats, resample
from ...spectra.grid import Arrays
from .camera import ForwardModel, fit_camera, working_grid
from .maps import Linear, Map, Network, Piecewise, Polynomial, RadialBasis
from .plausibility import PaintDensity
from .prior import plausible_paints
from .training import TYPICAL_NOISE, Noise, Training
from .uncertainty import ErrorScale, Familiar

_MAPS = {kind.__name__: kind for kind in (Linear, Network, Piecewise, Polynomial, RadialBasis)}
_KNOWN_PAINTS = 6000
_LIBRARY_SHARE = 0.2
_VIOLET_SPREAD, _VIOLET_FADES_NM = 0.3, 15
_FORMAT_1_CONSTANTS: Arrays = {
    "map_dark_offset": np.array(0.002, np.float32),
    "map_log_spread_range": np.array([-9, -1], np.float32),
    "familiar_dark_offset": np.array(0.01, np.float32),
}
"""Release 0.1.0 predicted with these, but did not store them. They never change."""


@dataclass(frozen=True, eq=False)
class Predictor:
    """From responses to spectra, their uncertainty, and whether they are familiar."""

    map: Map
    error: ErrorScale
    familiar: Familiar

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Predictor":
        kinds = _MAPS[str(arrays["kind"])], ErrorScale, Familiar
        return cls(*_parts(cls, kinds, _FORMAT_1_CONSTANTS | dict(arrays)))

    def to_arrays(self) -> Arrays:
        return {"kind": np.array(type(self.map).__name__), **_flattened(self)}


@dataclass(frozen=True, eq=False)
class ResponseModel:
    """From spectra to responses: the camera, one pixel's noise, and what paints look like through them."""

    camera: ForwardModel
    noise: Noise
    density: PaintDensity

    @classmethod
    def of(cls, training: Training) -> tuple["ResponseModel", Familiar]:
        rng, grid = np.random.default_rng(training.seed), working_grid(training.wavelengths_nm)
        camera, noise = fit_camera(training)[0], training.noise or TYPICAL_NOISE
        library = training.reflectance[:0] if training.library is None else training.library
        own = [(resample(library, training.wavelengths_nm, grid), _LIBRARY_SHARE)]
        paints = resample(plausible_paints(_KNOWN_PAINTS, grid, rng, own), grid, training.wavelengths_nm)
        # Binders absorb, scatter and fluoresce in the violet far more than pigments explain.
        violet = np.exp(-np.maximum(training.wavelengths_nm - 400, 0) / _VIOLET_FADES_NM)
        paints = paints * np.exp(rng.normal(0, _VIOLET_SPREAD, (len(paints), 1)) * violet)
        simulated = noise.added_to(camera.with_misfit(camera.ideal(paints), rng), rng)
        measured = np.vstack([training.responses, camera.ideal(library)])
        return cls(camera, noise, PaintDensity.of(simulated)), Familiar.of(
            simulated, measured, camera.white, noise
        )

    @classmethod
    def behind(cls, predictor: Predictor, wavelengths_nm: Floats) -> "ResponseModel":
        """For a format 1 model, which does not hold its camera: the one that its own estimates imply."""
        rng, familiar = np.random.default_rng(0), predictor.familiar
        # Near the middle of the familiar responses, where every method is at its best.
        offsets = rng.normal(0, 0.1, (len(familiar.centre), 200))
        roots = familiar.centre + np.linalg.solve(familiar.to_unit_ball, offsets)
        responses = np.maximum(roots**2 - familiar.dark_offset, 0).T
        return cls.of(Training(responses, predictor.map(responses), wavelengths_nm))[0]

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "ResponseModel":
        return cls(*_parts(cls, (ForwardModel, Noise, PaintDensity), arrays))

    def to_arrays(self) -> Arrays:
        return _flattened(self)

    def pixels(self, reflectance: Floats, rng: np.random.Generator) -> Floats:
        """Responses such as single pixels of these paints would give."""
        return self.noise.added_to(self.camera.with_misfit(self.camera.ideal(reflectance), rng), rng)


def _flattened(whole: Predictor | ResponseModel) -> Arrays:
    return {
        f"{prefix}_{name}": np.asarray(array)
        for prefix, part in vars(whole).items()
        for name, array in vars(part).items()
    }


def _parts(whole: Any, kinds: tuple[Any, ...], arrays: Mapping[str, NDArray[Any]]) -> list[Any]:
    return [
        kind(*(arrays[f"{part.name}_{each.name}"] for each in fields(kind)))
        for part, kind in zip(fields(whole), kinds, strict=True)
    ]
