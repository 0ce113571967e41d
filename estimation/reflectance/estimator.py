"""One fit/predict shape for every method."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...base import InputError, suggest
from ...base.threads import map_blocks
from ...spectra import Floats
from .fitting import METHODS, Fit
from .maps import Linear, Map, Network, Piecewise, Polynomial, RadialBasis
from .training import Noise, Training, as_reflectance, as_table
from .trust import ErrorScale, Familiar, familiar_responses

_MAPS = {kind.__name__: kind for kind in (Linear, Network, Piecewise, Polynomial, RadialBasis)}
# Not a power of two: rows that far apart fall in the same few cache lines, which costs a tenth of the speed.
# Smaller blocks would fit a nearer cache, but leave the threads queueing for the interpreter.
_CACHE_PIXELS = 16_400
_THREAD_PIXELS = 4 * _CACHE_PIXELS


@dataclass(eq=False, repr=False)
class Estimator:
    """Spectra from camera responses. Made by `make_estimator`, or by `estimator_from_arrays`."""

    method: str
    wavelengths_nm: Floats
    system: Floats | None = None
    noise: Noise | None = None
    library: Floats | None = None
    seed: int = 0
    order: int = 2
    description: str = "not fitted"
    _per_white: Floats = field(default_factory=lambda: np.empty((0, 1)))
    _map: Map | None = None
    _fit: Fit | None = None
    _trust: tuple[ErrorScale, Familiar] | None = None

    def fit(self, responses: ArrayLike, reflectance: ArrayLike) -> Self:
        """Learn from responses (pairs, bands) and their measured reflectance (pairs, wavelengths)."""
        training = Training(
            as_table(responses, "responses"),
            as_reflectance(reflectance, "reflectance", len(self.wavelengths_nm)),
            self.wavelengths_nm,
            self.system,
            self.noise,
            self.library,
            self.seed,
        ).checked()
        self._fit = Fit(self.method, training.divided_by(training.band_scale), self.order)
        self._per_white = (1 / training.band_scale[:, None]).astype(np.float32)
        self._map, self._trust, self.description = self._fit.map.in_float32(), None, self._fit.description
        return self

    def predict(self, responses: ArrayLike, *, threads: int | None = None) -> Floats:
        """(..., bands) to float32 (..., wavelengths) in [0, 1]. A pixel with a NaN gives NaN."""
        pixels, shape = self._pixels(responses)
        out = np.empty((len(pixels), len(self.wavelengths_nm)), np.float32)
        blocks = _blocks(len(pixels), _THREAD_PIXELS)
        map_blocks(
            lambda rows: self.predict_planes(pixels[rows].T, out[rows].T),
            blocks,
            threads if blocks[1:] else 1,
        )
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
            for block in _blocks(bands.shape[1], _CACHE_PIXELS):
                scaled = np.multiply(bands[:, block], self._per_white, dtype=np.float32, order="C")
                terms = fitted.terms(scaled)
                np.matmul(fitted.weights, terms, out=out[:, block]).clip(0, 1, out=out[:, block])
                if uncertainty is not None:
                    uncertainty[block] = fitted.spread(scaled, terms) * self._trusted()[0].per_spread
                if unfamiliar is not None:
                    unfamiliar[block] = self._trusted()[1].excludes(scaled)

    def interval(self, responses: ArrayLike) -> tuple[Floats, Floats]:
        """The limits (low, high) that hold the true reflectance at nine in ten wavelengths."""
        pixels, shape = self._pixels(responses)
        estimate = np.empty((len(pixels), len(self.wavelengths_nm)), np.float32)
        uncertainty = np.empty(len(pixels), np.float32)
        self.predict_planes(pixels.T, estimate.T, uncertainty)
        half_width = uncertainty[:, None] * self.half_width_90
        return (estimate - half_width).clip(0, 1).reshape(shape), (estimate + half_width).clip(0, 1).reshape(
            shape
        )

    @property
    def half_width_90(self) -> Floats:
        """(wavelengths,): times a pixel's uncertainty, the half width of its 90 % interval."""
        return self._trusted()[0].half_width_90

    @property
    def left_out(self) -> Floats:
        """Each training pair's spectrum, as estimated by a fit that saw neither it nor its like."""
        return self._own_fit().left_out

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        fitted = self._fitted_map()
        parts = zip(("map", "error", "familiar"), (fitted, *self._trusted()), strict=True)
        return {
            "method": np.array(self.method),
            "description": np.array(self.description),
            "wavelengths_nm": self.wavelengths_nm,
            "per_white": self._per_white,
            "kind": np.array(type(fitted).__name__),
            **{f"{prefix}_{name}": array for prefix, part in parts for name, array in vars(part).items()},
        }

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

    def _own_fit(self) -> Fit:
        if self._fit is None:
            raise InputError(
                "This estimator holds no training pairs. Call fit(responses, reflectance) first."
            )
        return self._fit

    def _trusted(self) -> tuple[ErrorScale, Familiar]:
        # Two threads may both get here; they compute the same thing.
        if self._trust is None:
            self._trust = self._own_fit().error_scale(), familiar_responses(self._own_fit().training)
        return self._trust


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
    if method not in METHODS:
        raise InputError(f"'{method}' is not a method. {suggest(method, METHODS)}")
    grid = np.array(wavelengths_nm, dtype=float)
    if (
        grid.ndim != 1
        or len(grid) < 2
        or not np.all(np.diff(grid) > 0)
        or not 100 <= grid[0] < grid[-1] < 1e5
    ):
        raise InputError("The wavelengths must be a rising list in nanometres, such as 400, 410, … 700.")
    system = None if system is None else as_table(system, "system", len(grid))
    library = None if library is None else as_reflectance(library, "library", len(grid))
    return Estimator(method, grid, system, noise, library, seed, order)


def estimator_from_arrays(arrays: Mapping[str, NDArray[Any]]) -> Estimator:
    """The inverse of `Estimator.to_arrays`. Loading and predicting need NumPy alone."""

    def part(prefix: str, kind: Any) -> Any:
        return kind(*(arrays[f"{prefix}_{each.name}"] for each in fields(kind)))

    try:
        return Estimator(
            str(arrays["method"]),
            arrays["wavelengths_nm"],
            description=str(arrays["description"]),
            _per_white=arrays["per_white"],
            _map=part("map", _MAPS[str(arrays["kind"])]),
            _trust=(part("error", ErrorScale), part("familiar", Familiar)),
        )
    except KeyError as missing:
        raise InputError(
            f"These arrays are not a reflectance model: {missing} is unknown. Calibrate again."
        ) from None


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


def _blocks(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
