"""Choosing a few viewing angles, and predicting all the others from them."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ...base import InputError
from ...spectra import Floats, Geometry
from ...spectra.geometry import GeometryLike, as_geometries, sorting_order, sweeps
from ...spectra.grid import Arrays, Indices
from ..parameters import Parameters
from .checks import (
    as_reflectance,
    checked_design,
    checked_panels,
    describe_angles,
    require_support,
)
from .gaussian import LocalGaussian
from .interpolation import fill_gaps
from .methods import method_named, predict_with
from .panels import blocks, to_root
from .saving import Trained
from .uncertainty import LeftOut

_LIGHTNESS_PER_ROOT = 116.0


class AnglePredictor(Parameters):
    """A scikit-learn estimator that learns which `n_angles` to measure, and how to predict the rest.

    `method` is "auto" (ours); "pca" or "pca-wavelength" (Koirala et al., pooled or for each wavelength);
    "qr" (the pooled basis at its QR pivots); or "cubic" (interpolation between the paper's angles).
    The angles in `force` are always among those chosen, and those in `forbid` never. Write an angle as a
    label such as "15as-15", or as a stage angle with the light at `incidence_deg`.

    Cross-validation splits every argument of `fit` by sample, so for that, give the `geometries` here.
    """

    def __init__(
        self,
        n_angles: int = 7,
        method: str = "auto",
        *,
        force: Sequence[GeometryLike] = (),
        forbid: Sequence[GeometryLike] = (),
        incidence_deg: float = 45.0,
        geometries: Sequence[GeometryLike] | Floats | None = None,
    ) -> None:
        self.n_angles = n_angles
        self.method = method
        self.force = force
        self.forbid = forbid
        self.incidence_deg, self.geometries = incidence_deg, geometries

    def fit(self, reflectance: ArrayLike, geometries: Sequence[GeometryLike] | Floats | None = None) -> Self:
        """`reflectance` is (samples, angles, channels), as factors: 1 is a perfect white."""
        # scikit-learn passes its target in this place, and that is the reflectance again.
        if geometries is None or getattr(geometries, "ndim", 1) == 3:
            geometries = self.geometries
        if geometries is None:
            raise InputError("The angles of the reflectance are not known. Give them as `geometries=`.")
        given = as_geometries(geometries, self.incidence_deg)
        panels = checked_panels(reflectance, given)
        design = checked_design(panels, self.method, self.n_angles, self.force, self.forbid)
        require_support(panels, design)
        method = method_named(self.method)
        selected = method.choose(panels, design.n_angles, design.forced, design.free)
        filler = method.fit(panels, selected)
        prior = filler if isinstance(filler, LocalGaussian) else LocalGaussian.fit(panels, selected)
        self.trained_ = Trained(given, filler, prior, LeftOut.fit(panels, prior, method, filler))
        return self

    @property
    def geometries_(self) -> tuple[Geometry, ...]:
        """The angles of a prediction, in the order that `fit` was given them."""
        return self._trained.geometries

    @property
    def view_deg_(self) -> Floats:
        return np.array([each.view_deg for each in self.geometries_])

    @property
    def selected_(self) -> Indices:
        """The angles to measure, as indices into `geometries_`: by incidence, then by rising stage angle."""
        return sorting_order(self.geometries_)[self._trained.prior.selected]

    @property
    def selected_deg_(self) -> Floats:
        return self.view_deg_[self.selected_]

    @property
    def difficulty_(self) -> Floats:
        """The typical miss at each of `geometries_`, on left-out panels and on the root scale."""
        return np.asarray(self._in_given_order(np.sqrt(self._trained.left_out.misses)).mean(axis=0))

    def predict(self, measured: ArrayLike, view_deg: Iterable[GeometryLike] | None = None) -> Floats:
        """(samples, n_angles, channels) at `selected_`, to (samples, angles, channels).

        Given every angle, it reads only the selected ones. `view_deg` asks for other angles than those of
        the training scan, such as the gaps in it.
        """
        predicted = self._in_given_order(self._sorted_prediction(self._checked(measured)))
        return predicted if view_deg is None else self._between(predicted, view_deg)

    def uncertainty(self, measured: ArrayLike) -> Floats:
        """The standard uncertainty of each value that `predict` gives; zero where it was measured."""
        values, trained = self._checked(measured), self._trained
        predicted = self._sorted_prediction(values)
        return self._in_given_order(trained.left_out.uncertainty(trained.prior, values, predicted))

    def difference_uncertainty(self, measured: ArrayLike, standard: ArrayLike, plausible_de: float) -> Floats:
        """(samples, angles, 2): the standard uncertainty of each prediction less that of one `standard` panel.

        The two figures are in L* and in the a*b* plane. `plausible_de` is how far apart the two might well
        be even where the measured angles agree, such as the tolerance.
        """
        trained = self._trained
        [reference] = self._checked(np.asarray(standard)[None])
        on_root_scale = trained.left_out.of_differences(
            trained.prior, self._checked(measured), reference, plausible_de / _LIGHTNESS_PER_ROOT
        )
        return _LIGHTNESS_PER_ROOT * self._in_given_order(on_root_scale)

    def unfamiliarity(self, measured: ArrayLike) -> Floats:
        """A score for each sample. Above 1 it is unlike the training set, and its prediction is unsafe."""
        return self._trained.left_out.unfamiliarity(self._trained.prior, self._checked(measured))

    def score(self, reflectance: ArrayLike, truth: ArrayLike | None = None) -> float:
        """Minus the mean RMS error on a scale like that of L*, so that higher is better."""
        expected = as_reflectance(reflectance if truth is None else truth)
        errors = to_root(self.predict(reflectance)) - to_root(expected)
        return -_LIGHTNESS_PER_ROOT * float(np.sqrt((errors**2).mean(axis=2)).mean())

    def to_arrays(self) -> Arrays:
        return self._trained.to_arrays() | {"method": np.asarray(self.method)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        trained = Trained.from_arrays(arrays)
        predictor = cls(len(trained.prior.selected), str(arrays["method"]), geometries=trained.geometries)
        predictor.trained_ = trained
        return predictor

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        inputs = InputTags(two_d_array=False, three_d_array=True)
        return Tags(estimator_type=None, target_tags=TargetTags(required=False), input_tags=inputs)

    def __repr__(self) -> str:
        return f"AnglePredictor(n_angles={self.n_angles!r}, method={self.method!r})"

    @property
    def _trained(self) -> Trained:
        if not hasattr(self, "trained_"):
            raise InputError("This predictor has not been trained. Call fit(reflectance, geometries) first.")
        return self.trained_

    def _checked(self, measured: ArrayLike) -> Floats:
        values, selected = as_reflectance(measured), self.selected_
        if values.shape[1] == len(self.geometries_) > len(selected):
            values = values[:, selected]
        if values.shape[1] != len(selected):
            raise InputError(
                f"The readings have {values.shape[1]} angles, but the predictor needs {len(selected)}. "
                f"Give exactly {describe_angles(self.geometries_[each] for each in selected)}, in that order."
            )
        if values.shape[2] != (channels := len(self._trained.left_out.channel_shares)):
            raise InputError(
                f"The readings have {values.shape[2]} wavelengths, but the predictor was trained on "
                f"{channels}. Resample them to the training set's wavelengths."
            )
        return np.asarray(values, float)

    def _sorted_prediction(self, measured: Floats) -> Floats:
        trained = self._trained
        predicted = np.empty((len(measured), len(trained.geometries), measured.shape[2]))
        for block in blocks(len(measured)):
            predicted[block] = predict_with(trained.filler, trained.prior.selected, measured[block])
        return predicted

    def _in_given_order(self, in_sorted_order: Floats) -> Floats:
        ranks = sorting_order(self.geometries_).argsort()
        return in_sorted_order if np.all(np.diff(ranks) > 0) else in_sorted_order[:, ranks]

    def _between(self, predicted: Floats, angles: Iterable[GeometryLike]) -> Floats:
        listed = angles if isinstance(angles, Iterable) and not isinstance(angles, str) else [angles]
        wanted = as_geometries(listed, among=self.geometries_)
        known = sweeps(self.geometries_)
        for each in wanted:
            if each.azimuth_deg or len(known.get(each.incidence_deg, ())) < 2:
                raise InputError(
                    f"{each.label} is not on a sweep of the training scan. "
                    "Ask for angles in the plane of incidence, with the lamp where it was in training."
                )
        filled = np.empty((len(predicted), len(wanted), predicted.shape[2]))
        for incidence_deg, places in sweeps(wanted).items():
            sweep = known[incidence_deg]
            wanted_deg = np.array([wanted[each].view_deg for each in places])
            filled[:, places] = fill_gaps(predicted[:, sweep], self.view_deg_[sweep], wanted_deg)
        return filled
