"""One fit/predict shape for every method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...spectra import Floats, InputError, rmse, suggest
from ..threads import map_blocks
from . import paper
from .maps import Linear, Map, Piecewise, Polynomial, RadialBasis
from .training import Noise, Training, as_reflectance, as_table
from .trust import Trust, trust_from_left_out

METHODS = ("pce", "we", "mre", "rpce", "plwe", "re", "auto")

_MAPS = {kind.__name__: kind for kind in (Linear, Piecewise, Polynomial, RadialBasis)}
_CACHE_PIXELS = 2048
_THREAD_PIXELS = 65_536


@dataclass(eq=False)
class Estimator:
    """Made by `make_estimator` or `estimator_from_arrays`."""

    method: str
    wavelengths_nm: Floats
    system: Floats | None = None
    noise: Noise | None = None
    library: Floats | None = None
    seed: int = 0
    order: int = 2
    description: str = "not fitted"
    _state: dict[str, Any] = field(default_factory=dict, repr=False)

    def fit(self, responses: ArrayLike, reflectance: ArrayLike) -> Self:
        training = Training(
            as_table(responses, "responses"),
            as_reflectance(reflectance, "reflectance", len(self.wavelengths_nm)),
            self.wavelengths_nm,
            self.system,
            self.noise,
            self.library,
            self.seed,
        ).checked()
        fits: dict[str, Callable[[Training], Map]] = {
            "pce": paper.fit_pce,
            "we": paper.fit_we,
            "mre": partial(paper.fit_mre, order=self.order),
            "rpce": paper.fit_rpce,
            "plwe": paper.fit_plwe,
            "re": paper.fit_re,
        }
        tried = {
            name: _left_out(fit, training) for name, fit in fits.items() if self.method in (name, "auto")
        }
        best = min(tried, key=lambda name: rmse(training.reflectance, tried[name]).mean())
        self.description = f"{best.upper()}, from {len(training)} pairs"
        self._state = {
            "map": _single(fits[best](training)),
            "left_out": tried[best],
            "bands": training.n_bands,
            "trust": trust_from_left_out(training, tried[best]),
        }
        return self

    @property
    def left_out(self) -> Floats:
        return np.asarray(self._state["left_out"])

    @property
    def half_width_90(self) -> Floats:
        return np.asarray(self._state["trust"].half_width_90)

    def predict(self, responses: ArrayLike) -> Floats:
        responses = np.asarray(responses)
        if responses.shape[-1:] != (self._state["bands"],):
            raise InputError(f"The model was fitted to {self._state['bands']} bands. Put the bands last.")
        pixels = responses.reshape(-1, responses.shape[-1])
        out = np.empty((len(pixels), len(self.wavelengths_nm)), np.float32)
        blocks = [slice(start, start + _THREAD_PIXELS) for start in range(0, len(pixels), _THREAD_PIXELS)]
        map_blocks(
            lambda block: self.predict_planes(pixels[block].T.astype(np.float32), out[block].T), blocks
        )
        return out.reshape(*responses.shape[:-1], out.shape[1])

    def predict_planes(
        self,
        bands: Floats,
        out: Floats,
        uncertainty: Floats | None = None,
        unfamiliar: NDArray[np.bool_] | None = None,
    ) -> None:
        for start in range(0, bands.shape[1], _CACHE_PIXELS):
            block = slice(start, start + _CACHE_PIXELS)
            terms = self._state["map"].terms(bands[:, block])
            np.matmul(self._state["map"].weights, terms, out=out[:, block]).clip(0, 1, out=out[:, block])
            if uncertainty is not None:
                self._state["trust"].uncertainty(bands[:, block], terms, uncertainty[block])
        if unfamiliar is not None:
            self._state["trust"].unfamiliar(bands, unfamiliar)

    def interval(self, responses: ArrayLike) -> tuple[Floats, Floats]:
        estimate, half = self.predict(responses), self._state["trust"].error_weights[0] * self.half_width_90
        return np.clip(estimate - half, 0, 1), np.clip(estimate + half, 0, 1)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        parts = {
            f"{part}_{f.name}": getattr(self._state[part], f.name)
            for part in ("map", "trust")
            for f in fields(self._state[part])
        }
        return parts | {
            "method": np.array(self.method),
            "description": np.array(self.description),
            "wavelengths_nm": self.wavelengths_nm,
            "kind": np.array(type(self._state["map"]).__name__),
            "bands": np.array(self._state["bands"]),
        }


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
    if method not in METHODS:
        raise InputError(f"'{method}' is not a method. {suggest(method, METHODS)}")
    grid = np.array(wavelengths_nm, dtype=float)
    return Estimator(
        method,
        grid,
        None if system is None else as_table(system, "system", len(grid)),
        noise,
        None if library is None else as_reflectance(library, "library", len(grid)),
        seed,
        order,
    )


def estimator_from_arrays(arrays: Mapping[str, NDArray[Any]]) -> Estimator:
    kinds: dict[str, Any] = {"map": _MAPS[str(arrays["kind"])], "trust": Trust}
    state = {part: kind(*(arrays[f"{part}_{f.name}"] for f in fields(kind))) for part, kind in kinds.items()}
    return Estimator(
        str(arrays["method"]),
        arrays["wavelengths_nm"],
        description=str(arrays["description"]),
        _state=state | {"bands": int(arrays["bands"])},
    )


def left_out_estimates(
    method: str,
    responses: ArrayLike,
    reflectance: ArrayLike,
    wavelengths_nm: ArrayLike,
    system: ArrayLike | None = None,
    noise: Noise | None = None,
    library: ArrayLike | None = None,
) -> Floats:
    return (
        make_estimator(method, wavelengths_nm, system, noise=noise, library=library)
        .fit(responses, reflectance)
        .left_out
    )


def _single(fitted: Map) -> Map:
    changes: dict[str, Any] = {
        f.name: getattr(fitted, f.name).astype(np.float32)
        for f in fields(fitted)
        if f.name not in ("order", "log_density")
    }
    return replace(fitted, **changes)


def _left_out(fit: Callable[[Training], Map], training: Training) -> Floats:
    folds = np.random.default_rng(training.seed).permutation(len(training)) % (
        32 if len(training) <= 32 else 5
    )
    estimates = np.empty_like(training.reflectance)
    for fold in np.unique(folds):
        estimates[folds == fold] = fit(training.take(folds != fold))(training.responses[folds == fold])
    return np.clip(estimates, 0, 1)
