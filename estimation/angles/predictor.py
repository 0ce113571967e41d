"""Choosing a few viewing angles, and predicting all the others from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...base import InputError
from ...spectra import Floats
from .checks import as_reflectance, checked_design, checked_panels, require_support
from .doubt import Doubt
from .gaussian import LocalGaussian
from .methods import Filler, method_named, predict_with
from .paper import fill_gaps

_BLOCK_PANELS = 64


@dataclass(frozen=True, eq=False)
class _Fitted:
    view_deg: Floats
    filler: Filler
    prior: LocalGaussian
    doubt: Doubt


class AnglePredictor:
    """Learns from densely scanned panels which `n_angles` to measure, and how to predict the rest.

    `method` is "auto" (ours); "pca" or "pca-wavelength" (Koirala et al., pooled or for each wavelength);
    "qr" (the pooled basis at its QR pivots); or "cubic" (interpolation between the paper's angles).
    The angles in `force` are always among those chosen, and those in `forbid` never. Write them as stage
    angles or as "45as15".
    """

    def __init__(
        self,
        n_angles: int = 7,
        method: str = "auto",
        *,
        force: Sequence[float | str] = (),
        forbid: Sequence[float | str] = (),
        incidence_deg: float = 45.0,
    ) -> None:
        method_named(method)
        self.n_angles, self.method, self.force, self.forbid = n_angles, method, force, forbid
        self.incidence_deg = incidence_deg
        self._state: _Fitted | None = None

    def fit(self, reflectance: ArrayLike, view_deg: ArrayLike) -> Self:
        """`reflectance` is (samples, angles, channels), as factors: 1 is a perfect white."""
        panels = checked_panels(reflectance, view_deg, self.incidence_deg)
        design = checked_design(panels, self.method, self.n_angles, self.force, self.forbid)
        require_support(panels, design)
        method = method_named(self.method)
        selected = method.choose(panels, design.n_angles, design.forced, design.free)
        prior = LocalGaussian.fit(panels, selected)
        filler = prior if method.filler is LocalGaussian else method.fit(panels, selected)
        self._state = _Fitted(np.asarray(view_deg, float), filler, prior, Doubt.fit(panels, prior, method))
        return self

    @property
    def view_deg_(self) -> Floats:
        """The angles of a prediction, in the order that `fit` was given them."""
        return self._fitted.view_deg

    @property
    def selected_deg_(self) -> Floats:
        """The angles to measure, ascending."""
        return np.sort(self.view_deg_)[self._fitted.prior.selected]

    @property
    def difficulty_(self) -> Floats:
        """The typical miss at each of `view_deg_`, on left-out panels and on the root scale."""
        return np.asarray(self._in_given_order(np.sqrt(self._fitted.doubt.misses)).mean(axis=0))

    def predict(self, measured: ArrayLike, view_deg: ArrayLike | None = None) -> Floats:
        """(samples, n_angles, channels) at `selected_deg_`, to (samples, angles, channels).

        `view_deg` asks for other angles than those of the training scan, such as the gaps in it.
        """
        predicted = self._ascending(self._checked(measured))
        if view_deg is None:
            return self._in_given_order(predicted)
        wanted_deg = np.ravel(view_deg).astype(float)
        if not np.all((wanted_deg >= 0) & (wanted_deg <= 180)):
            raise InputError("Viewing angles lie between 0° and 180° from the surface. Ask only for those.")
        return fill_gaps(predicted, np.sort(self.view_deg_), wanted_deg)

    def uncertainty(self, measured: ArrayLike) -> Floats:
        """The standard uncertainty of each value that `predict` gives; zero where it was measured."""
        values, fitted = self._checked(measured), self._fitted
        return self._in_given_order(fitted.doubt.uncertainty(fitted.prior, values, self._ascending(values)))

    def unfamiliarity(self, measured: ArrayLike) -> Floats:
        """A score for each sample. Above 1 it is unlike the training set, and its prediction is unsafe."""
        return self._fitted.doubt.unfamiliarity(self._fitted.prior, self._checked(measured))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        fitted = self._fitted
        parts = {"prior": fitted.prior, "doubt": fitted.doubt}
        arrays = {f"{part}/{name}": array for part in parts for name, array in vars(parts[part]).items()}
        if fitted.filler is not fitted.prior:
            arrays |= {f"filler/{name}": array for name, array in vars(fitted.filler).items()}
        settings = {"method": self.method, "incidence_deg": self.incidence_deg, "view_deg": fitted.view_deg}
        return arrays | {name: np.asarray(value) for name, value in settings.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        def load(kind: Any, part: str) -> Any:
            return kind(*(arrays[f"{part}/{field.name}"] for field in fields(kind)))

        prior = load(LocalGaussian, "prior")
        predictor = cls(
            len(prior.selected), str(arrays["method"]), incidence_deg=float(arrays["incidence_deg"])
        )
        kind = method_named(predictor.method).filler
        filler = prior if kind is LocalGaussian else load(kind, "filler")
        predictor._state = _Fitted(arrays["view_deg"], filler, prior, load(Doubt, "doubt"))
        return predictor

    @property
    def _fitted(self) -> _Fitted:
        if self._state is None:
            raise InputError("This predictor has not been trained. Call fit(reflectance, view_deg) first.")
        return self._state

    def _checked(self, measured: ArrayLike) -> Floats:
        values = as_reflectance(measured)
        if values.shape[1] != len(self.selected_deg_):
            listed = ", ".join(f"{angle:g}" for angle in self.selected_deg_)
            raise InputError(
                f"The readings have {values.shape[1]} angles, but the predictor needs "
                f"{len(self.selected_deg_)}. Give exactly {listed}°, in that order."
            )
        if values.shape[2] != (channels := len(self._fitted.doubt.channel_shares)):
            raise InputError(
                f"The readings have {values.shape[2]} wavelengths, but the predictor was trained on "
                f"{channels}. Resample them to the training set's wavelengths."
            )
        return values

    def _ascending(self, measured: Floats) -> Floats:
        fitted = self._fitted
        predicted = np.empty((len(measured), len(fitted.view_deg), measured.shape[2]))
        for block in (
            slice(start, start + _BLOCK_PANELS) for start in range(0, len(measured), _BLOCK_PANELS)
        ):
            predicted[block] = predict_with(fitted.filler, fitted.prior.selected, measured[block])
        return predicted

    def _in_given_order(self, ascending: Floats) -> Floats:
        ranks = self.view_deg_.argsort().argsort()
        return ascending if np.all(np.diff(ranks) > 0) else ascending[:, ranks]
