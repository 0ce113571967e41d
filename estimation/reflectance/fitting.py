"""Each method by name: fitting it, and testing it on left-out pairs."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from ...spectra import Floats
from . import paper
from .auto import QUICK_EFFORT, fit_auto
from .maps import Map
from .training import Training
from .trust import ErrorScale

METHODS = ("pce", "we", "mre", "rpce", "plwe", "re", "auto")

_LEAVE_ONE_OUT_UP_TO = 32
_FOLDS = 6


class Fit:
    """A map fitted to a training set. What needs cross-validation waits until it is asked for."""

    def __init__(self, method: str, training: Training, order: int) -> None:
        self.training = training
        self.map: Map
        self._refit: Callable[[Training], Map]
        self._relative_errors: Floats | None = None
        if method == "auto":
            auto = fit_auto(training)
            self.map, name, self._relative_errors = auto.network, auto.description, auto.relative_errors
            self._refit, self._folds = lambda part: fit_auto(part, QUICK_EFFORT).network, _FOLDS
        else:
            self._refit = partial(paper.fit_mre, order=order) if method == "mre" else paper.FITS[method]
            self._folds = len(training) if len(training) <= _LEAVE_ONE_OUT_UP_TO else _FOLDS
            self.map, name = self._refit(training), method.upper()
        self.description = f"{name}, from {len(training):,} measured pairs"

    @cached_property
    def left_out(self) -> Floats:
        training = self.training
        # A patch measured twice must be left out twice, or it would be its own answer.
        _, sample = np.unique(training.reflectance, axis=0, return_inverse=True)
        folds = (
            np.random.default_rng(training.seed).permutation(sample.max() + 1)[sample.ravel()] % self._folds
        )
        estimates = np.empty_like(training.reflectance)
        for fold in np.unique(folds):
            estimates[folds == fold] = self._refit(training.without(folds == fold))(
                training.responses[folds == fold]
            )
        return np.clip(estimates, 0, 1)

    def error_scale(self) -> ErrorScale:
        if self._relative_errors is not None:
            return ErrorScale.of(self._relative_errors)
        bands = self.training.responses.T
        spread = self.map.spread(bands, self.map.terms(bands))
        return ErrorScale.of((self.left_out - self.training.reflectance) / spread[:, None])
