"""One fit/predict shape for every method, which is also scikit-learn's."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...base import InputError, suggest
from ...base.threads import map_blocks, slices
from ...spectra import Floats, rmse
from ...spectra.grid import Arrays
from ..parameters import Parameters
from .fitting import METHODS, Fit
from .maps import Linear, Map
from .model import Predictor, ResponseModel
from .plausibility import BandFault
from .schema import stored_arrays, stored_predictor, stored_rig
from .training import Noise, Training, as_reflectance, as_table, as_wavelengths
from .uncertainty import Familiar

# A block stays in the processor's cache; smaller ones would leave the threads queueing for the interpreter.
# It is not a power of two, since rows that far apart would fall in the same few cache lines.
_CACHE_PIXELS = 8208
_THREAD_PIXELS = 16 * _CACHE_PIXELS


@dataclass(eq=False, repr=False)
class Estimator(Parameters):
    """Spectra from camera responses. Made by `make_estimator`, or by `estimator_from_arrays`.

    It follows scikit-learn's conventions.
    """

    method: str
    wavelengths_nm: Floats
    system: Floats | None = None
    noise: Noise | None = None
    library: Floats | None = None
    seed: int = 0
    order: int = 2

    def __post_init__(self) -> None:
        self.description = "not fitted"
        self._map: Map | None = None
        self._fit: Fit | None = None
        self._per_white: Floats = np.empty((0, 1))
        self._black: Floats | None = None

    def fit(self, responses: ArrayLike, reflectance: ArrayLike) -> Self:
        """Learn from responses (pairs, bands) and their measured reflectance (pairs, wavelengths)."""
        grid, system, library = self._checked_tables()
        responses = as_table(responses, "responses")
        reflectance = as_reflectance(reflectance, "reflectance", len(grid))
        training = Training(responses, reflectance, grid, system, self.noise, library, self.seed).checked()
        black = training.black_level
        training = training.less(black)
        self._fit = Fit(self.method, training.divided_by(training.band_scale), self.order)
        self._per_white = (1 / training.band_scale[:, None]).astype(np.float32)
        self._black = black[:, None].astype(np.float32) if black.any() else None
        self._map, self.description = self._fit.map.in_float32(), self._fit.description
        for stale in ("predictor", "rig", "_rig_and_familiar"):
            vars(self).pop(stale, None)
        return self

    def predict(self, responses: ArrayLike, *, threads: int | None = None) -> Floats:
        """(..., bands) to float32 (..., wavelengths) in [0, 1]. A pixel with a NaN gives NaN."""
        pixels, shape = self._pixels(responses)
        out = np.empty((len(pixels), len(self.wavelengths_nm)), np.float32)
        blocks = slices(len(pixels), _THREAD_PIXELS)
        map_blocks(lambda rows: self._predict_rows(pixels[rows], out[rows]), blocks, threads)
        return out.reshape(shape)

    def predict_planes(
        self,
        bands: Floats,
        out: Floats,
        uncertainty: Floats | None = None,
        unfamiliar: NDArray[np.bool_] | None = None,
    ) -> None:
        """Fill `out` (wavelengths, n) from `bands` (bands, n), in the caller's thread. It is thread-safe.

        `uncertainty` (n,) gets each spectrum's expected RMSE, and `unfamiliar` (n,) whether its
        responses are unlike any paint's.
        """
        fitted = self._fitted_map()
        with np.errstate(invalid="ignore", over="ignore", under="ignore"):
            for block in slices(bands.shape[1], _CACHE_PIXELS):
                scaled = self._scaled(bands[:, block])
                terms = fitted.terms(scaled)
                np.matmul(fitted.weights, terms, out=out[:, block]).clip(0, 1, out=out[:, block])
                if uncertainty is not None:
                    uncertainty[block] = fitted.spread(scaled, terms) * self.predictor.error.per_spread
                if unfamiliar is not None:
                    unfamiliar[block] = self.predictor.familiar.excludes(scaled)

    def interval(self, responses: ArrayLike) -> tuple[Floats, Floats]:
        """The limits (low, high) that hold the true reflectance at nine in ten wavelengths."""
        pixels, shape = self._pixels(responses)
        estimate = np.empty((len(pixels), len(self.wavelengths_nm)), np.float32)
        uncertainty = np.empty(len(pixels), np.float32)
        self.predict_planes(pixels.T, estimate.T, uncertainty)
        half_width = uncertainty[:, None] * self.half_width_90
        low, high = (estimate - half_width).clip(0, 1), (estimate + half_width).clip(0, 1)
        return low.reshape(shape), high.reshape(shape)

    def band_fault(self, responses: ArrayLike) -> BandFault:
        """The gain, stray light or order of bands that best explains some of an object's (..., bands) pixels."""
        scaled = self.scaled(responses)
        scaled = scaled[np.isfinite(scaled).all(axis=1)]
        if not len(scaled):
            raise InputError("No pixel has all its bands, so they cannot be judged. Give other pixels.")
        return self.rig.density.likeliest_fault(scaled, self.rig.camera.white)

    @property
    def half_width_90(self) -> Floats:
        """(wavelengths,): times a pixel's uncertainty, the half width of its 90 % interval."""
        return self.predictor.error.half_width_90

    @property
    def left_out(self) -> Floats:
        """Each training pair's spectrum, as estimated by a fit that saw neither it nor its like."""
        return self._required_fit().left_out

    # Two threads may both compute one of these; they get the same thing.
    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self._fitted_map(), self._required_fit().error_scale(), self._rig_and_familiar[1])

    @cached_property
    def rig(self) -> ResponseModel:
        if self._fit is None:
            return ResponseModel.implied_by(self.predictor, self.wavelengths_nm)
        return self._rig_and_familiar[0]

    def scaled(self, responses: ArrayLike) -> Floats:
        """(..., bands) responses as (n, bands), in the units of `predictor` and `rig`: about 1 on white."""
        return self._scaled(self._pixels(responses)[0].T).T.astype(float)

    def with_predictor(self, predictor: Predictor, description: str) -> Self:
        """A copy for the same rig that predicts in another way."""
        other = copy(self)
        other.rig = self.rig
        other.predictor, other.description = predictor, description
        other._map, other._fit = predictor.map, None
        return other

    def to_arrays(self) -> Arrays:
        return {
            "method": np.array(self.method),
            "description": np.array(self.description),
            "wavelengths_nm": np.asarray(self.wavelengths_nm, dtype=float),
            "per_white": self._per_white,
            **({} if self._black is None else {"black": self._black}),
            **stored_arrays(self.predictor, self.rig),
        }

    def score(self, responses: ArrayLike, reflectance: ArrayLike) -> float:
        """The mean RMSE, negated because scikit-learn's searches look for the highest score."""
        return -float(rmse(np.asarray(reflectance), self.predict(responses)).mean())

    def __repr__(self) -> str:
        return f"Estimator({self.method!r}: {self.description})"

    def __sklearn_is_fitted__(self) -> bool:
        return self._map is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags

        targets = TargetTags(required=True, multi_output=True, single_output=False)
        return Tags("regressor", targets, regressor_tags=RegressorTags())

    def _checked_tables(self) -> tuple[Floats, Floats | None, Floats | None]:
        """The wavelengths, system and library as arrays."""
        if self.method not in METHODS:
            raise InputError(f"'{self.method}' is not a method. {suggest(self.method, METHODS)}")
        grid = as_wavelengths(self.wavelengths_nm)
        system = None if self.system is None else as_table(self.system, "system", len(grid))
        library = None if self.library is None else as_reflectance(self.library, "library", len(grid))
        return grid, system, library

    def _predict_rows(self, pixels: Floats, out: Floats) -> None:
        """Fill `out` (n, wavelengths) from `pixels` (n, bands)."""
        fitted = self._fitted_map()
        if not isinstance(fitted, Linear) or fitted.weights[:, 0].any() or self._black is not None:
            self.predict_planes(pixels.T, out.T)
            return
        # With no constant term, as in Eq. 14, one product does it all and the pixels need no copy.
        matrix = np.ascontiguousarray(self._per_white * fitted.weights[:, 1:].T)
        with np.errstate(invalid="ignore", over="ignore", under="ignore"):
            for block in slices(len(pixels), _CACHE_PIXELS):
                np.matmul(pixels[block], matrix, out=out[block], dtype=np.float32).clip(0, 1, out=out[block])

    def _scaled(self, bands: Floats) -> Floats:
        above_black = bands if self._black is None else bands - self._black
        return np.multiply(above_black, self._per_white, dtype=np.float32, order="C")

    def _pixels(self, responses: ArrayLike) -> tuple[Floats, tuple[int, ...]]:
        """The responses as (n, bands), and the shape of their spectra."""
        self._fitted_map()
        array, n_bands = np.asarray(responses), len(self._per_white)
        if array.shape[-1:] != (n_bands,) or array.dtype.kind not in "fiu":
            raise InputError(
                f"The model is for {n_bands} bands, but the responses are {array.dtype} of shape {array.shape}. "
                "Give numbers, with the bands on the last axis."
            )
        return array.reshape(-1, n_bands), (*array.shape[:-1], len(self.wavelengths_nm))

    def _fitted_map(self) -> Map:
        if self._map is None:
            raise InputError("The estimator has not been fitted. Call fit(responses, reflectance) first.")
        return self._map

    def _required_fit(self) -> Fit:
        if self._fit is None:
            raise InputError(
                "This estimator holds no training pairs. Call fit(responses, reflectance) first."
            )
        return self._fit

    @cached_property
    def _rig_and_familiar(self) -> tuple[ResponseModel, Familiar]:
        return ResponseModel.of(self._required_fit().training)


def make_estimator(
    method: str,
    wavelengths_nm: ArrayLike,
    system: ArrayLike | None = None,
    *,
    noise: Noise | None = None,
    library: ArrayLike | None = None,
    seed: int = 0,
    order: int = 2,
) -> Estimator:
    """An estimator to fit, by one of `METHODS`.

    `system` is F (bands, wavelengths), or None to estimate it from the pairs. `library` holds
    paints (samples, wavelengths) that the camera has not seen, for the prior of "auto". `order` is MRE's.
    """
    system, library = (None if table is None else np.array(table, dtype=float) for table in (system, library))
    estimator = Estimator(method, as_wavelengths(wavelengths_nm), system, noise, library, seed, order)
    estimator._checked_tables()
    return estimator


def estimator_from_arrays(arrays: Mapping[str, NDArray[Any]]) -> Estimator:
    """The inverse of `Estimator.to_arrays`. Loading and predicting need NumPy alone."""
    try:
        estimator = Estimator(str(arrays["method"]), arrays["wavelengths_nm"])
        estimator.description = str(arrays["description"])
        estimator.predictor = stored_predictor(arrays)
        estimator._map = estimator.predictor.map
        estimator._per_white = arrays["per_white"]
        estimator._black = arrays.get("black")
        if rig := stored_rig(arrays):
            estimator.rig = rig
    except KeyError as missing:
        raise InputError(
            f"These arrays are not a reflectance model: {missing} is missing or unknown. Calibrate again."
        ) from None
    return estimator


def left_out_estimates(
    method: str,
    responses: ArrayLike,
    reflectance: ArrayLike,
    wavelengths_nm: ArrayLike,
    system: ArrayLike | None = None,
    noise: Noise | None = None,
    library: ArrayLike | None = None,
) -> Floats:
    """Cross-validated spectra for each pair. An estimator that is already fitted has them as `left_out`."""
    estimator = make_estimator(method, wavelengths_nm, system, noise=noise, library=library)
    return estimator.fit(responses, reflectance).left_out
