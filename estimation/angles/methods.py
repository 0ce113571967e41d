"""Each method by name, as a way to choose angles and a way to predict from them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ...base import InputError, suggest
from ...spectra import Floats
from ...spectra.grid import Indices
from . import gaussian, gloss, paper
from .interpolation import Cubic
from .panels import Panels


class Filler(Protocol):
    def predict(self, measured: Floats) -> Floats:
        """(panels, selected, channels) to (panels, angles, channels)."""


class Method(NamedTuple):
    choose: Callable[[Panels, int, Indices, Indices], Indices]
    """From the panels, the number of angles, those forced and those free to be chosen."""
    fit: Callable[[Panels, Indices], Filler]


def _choose_auto(panels: Panels, count: int, forced: Indices, free: Indices) -> Indices:
    chosen = gaussian.choose_angles(panels, count, forced, free)
    return gloss.improve_angles(panels, chosen, free) if gloss.suits(panels, count) else chosen


def _fit_auto(panels: Panels, selected: Indices) -> Filler:
    kind = gloss.GlossBlend if gloss.suits(panels, len(selected)) else gaussian.LocalGaussian
    return kind.fit(panels, selected)


ANGLE_METHODS = {
    "auto": Method(_choose_auto, _fit_auto),
    "pca": Method(paper.choose_angles, paper.pooled_map),
    "pca-wavelength": Method(paper.choose_angles, paper.wavelength_map),
    "qr": Method(paper.pivot_angles, paper.pooled_map),
    "cubic": Method(paper.choose_angles, Cubic.fit),
}


class Design(NamedTuple):
    """A method, and the choice that it is left: `n_angles`, of which `forced` are given."""

    method: str
    n_angles: int
    forced: Indices
    free: Indices


def method_named(name: str) -> Method:
    if name not in ANGLE_METHODS:
        raise InputError(f"'{name}' is not a way to predict angles. {suggest(name, ANGLE_METHODS)}")
    return ANGLE_METHODS[name]


def predict_with(filler: Filler, selected: Indices, measured: Floats) -> Floats:
    predicted = filler.predict(measured)
    predicted[:, selected] = measured
    return predicted


def left_out_trials(panels: Panels, designs: Sequence[Design], rows: Indices) -> Iterator[Floats]:
    """For each design, its predictions of the panels in `rows`, from the other panels alone.

    The angles are chosen afresh. Methods that choose alike share that work.
    """
    training = panels.without(rows)
    left_out = panels.reflectance[rows].astype(float)
    choices: dict[object, Indices] = {}
    for name, count, forced, free in designs:
        choose, fit = method_named(name)
        key = (choose, count, forced.tobytes(), free.tobytes())
        if key not in choices:
            choices[key] = np.sort(forced) if len(forced) == count else choose(training, count, forced, free)
        selected = choices[key]
        yield predict_with(fit(training, selected), selected, left_out[:, selected])
