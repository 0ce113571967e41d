"""Each method by name: fitting it, and testing it on left-out pairs."""

from functools import cached_property

import numpy as np

from ...spectra import Floats
from . import paper
from .auto import fit_auto
from .maps import Map
from .training import Training
from .uncertainty import ErrorScale

METHODS = ("pce", "we", "mre", "rpce", "plwe", "re", "auto")

_LEAVE_ONE_OUT_UP_TO = 32
_FOLDS = 6


class Fit:
    """A map fitted to a training set. What needs cross-validation waits until it is asked for."""

    def __init__(self, method: str, training: Training, order: int) -> None:
        self.method, self.training, self.order = method, training, order
        self._auto = fit_auto(training) if method == "auto" else None
        self.map = self._auto.network if self._auto else self._paper_map(training)
        name = self._auto.description if self._auto else method.upper()
        self.description = f"{name}, from {len(training):,} measured pairs"

    @cached_property
    def left_out(self) -> Floats:
        if self._auto:
            return np.clip(self._auto.left_out, 0, 1)
        training = self.training
        count = len(training) if len(training) <= _LEAVE_ONE_OUT_UP_TO else _FOLDS
        samples = training.samples
        folds = np.random.default_rng(training.seed).permutation(samples.max() + 1)[samples] % count
        estimates = np.empty_like(training.reflectance)
        for fold in np.unique(folds):
            inside = folds == fold
            estimates[inside] = self._paper_map(training.take(~inside))(training.responses[inside])
        return np.clip(estimates, 0, 1)

    def error_scale(self) -> ErrorScale:
        if self._auto:
            return ErrorScale.of(self._auto.relative_errors)
        bands = self.training.responses.T
        spread = self.map.spread(bands, self.map.terms(bands))
        return ErrorScale.of((self.left_out - self.training.reflectance) / spread[:, None])

    def _paper_map(self, training: Training) -> Map:
        if self.method == "mre":
            return paper.fit_mre(training, self.order)
        return paper.FITS[self.method](training)
