"""A stored angle model, opened and fitted to the angles and wavelengths of the scan at hand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from ....base import FilePath, InputError
from ....base.text import printable
from ....estimation.angles import AnglePredictor, Panels, checked_design, describe_angles, supported_angles
from ....spectra import Floats, Geometry, resample
from ....spectra.geometry import absent_geometries
from ....spectra.grid import describe_grid
from ....storage import AngleResult, StoredModel, read_model
from ....storage.coatings_records import AngleModelRecord, ModelUsed
from ..filling import with_interpolated
from ..sources import covers
from .study import study_designs

ModelSource: TypeAlias = FilePath | StoredModel

# With fewer, it is likelier to be the wrong scan than a handheld's.
_FEWEST_ANGLES = 3
_MOST_ANGLES = 12
_FOLDS = 5


@dataclass(frozen=True, eq=False)
class AngleModel:
    """`predictor` reads spectra on `wavelengths_nm`. `used` describes it for a result's record."""

    stored: StoredModel
    record: AngleModelRecord
    predictor: AnglePredictor
    wavelengths_nm: Floats
    used: ModelUsed
    notes: tuple[str, ...] = ()

    @classmethod
    def open(cls, source: "ModelSource | AngleModel") -> "AngleModel":
        if isinstance(source, AngleModel):
            return source
        stored = source if isinstance(source, StoredModel) else read_model(source, "goniometer")
        record = stored.record(AngleModelRecord)
        shared = {key: value for key, value in record if key in ModelUsed.model_fields}
        parent = stored.as_parent
        used = ModelUsed(name=printable(parent.name), fingerprint=parent.fingerprint, **shared)
        predictor = AnglePredictor.from_arrays(stored.under("predictor"))
        return cls(stored, record, predictor, stored.arrays["wavelengths_nm"], used)

    @property
    def inputs(self) -> tuple[Geometry, ...]:
        return tuple(self.predictor.geometries_[index] for index in self.predictor.selected_)

    def adapted_to(self, result: AngleResult, also: Sequence[Geometry] = ()) -> Self:
        """The model, trained again from its own panels if `result` lacks its angles or wavelengths.

        It `also` predicts those geometries that lie between close ones of its own.
        """
        result.require_spectra()
        lacking = absent_geometries(self.inputs, result.geometries)
        if not lacking and covers(result.wavelengths_nm, self.wavelengths_nm):
            if "panels" not in self.stored.arrays or not absent_geometries(also, self.predictor.geometries_):
                return self
            panels = self._training_panels(also, self.wavelengths_nm)
            if panels.geometries == self.record.geometries:
                return self
            return self._retrained(panels, self.wavelengths_nm, ())
        if lacking:
            problem = f"{result.source} lacks {describe_angles(lacking)}, which the model needs"
        else:
            problem = (
                f"The wavelengths differ: {result.source} has {describe_grid(result.wavelengths_nm)} and the "
                f"model has {describe_grid(self.wavelengths_nm)}"
            )
        if "panels" not in self.stored.arrays:
            raise InputError(f"{problem}. Select the angles again: a new model adapts itself to such a scan.")
        grid = self.stored.arrays["wavelengths_nm"]
        given_nm = result.wavelengths_nm
        if not covers(given_nm, grid):
            grid = given_nm[(given_nm >= grid[0]) & (given_nm <= grid[-1])]
        if len(grid) > 1:
            panels = self._training_panels([*result.geometries, *also], grid)
            unmeasured = absent_geometries(panels.geometries, result.geometries)
            if len(panels.geometries) - len(unmeasured) >= min(_FEWEST_ANGLES, len(self.inputs)):
                return self._retrained(panels, grid, unmeasured if lacking else ())
        raise InputError(f"{problem}. Measure with the plan that was written for this model.")

    def _training_panels(self, wanted: Sequence[Geometry], grid: Floats) -> Panels:
        values = resample(self.stored.arrays["panels"], self.stored.arrays["wavelengths_nm"], grid)
        clean = np.zeros(values.shape, np.uint8)
        own = AngleResult(self.record.samples, self.record.geometries, grid, values, clean, clean[..., 0])
        filled = with_interpolated(own, wanted)
        return Panels(filled.values, filled.geometries)

    def _retrained(self, panels: Panels, grid: Floats, forbid: Sequence[Geometry]) -> Self:
        method = self.record.method
        count = len(self.inputs)
        force = self.inputs
        if forbid:
            # The paper's methods are unstable at angles that they did not choose.
            method, force = "auto", ()
            count = min(len(panels.geometries) - len(forbid), _MOST_ANGLES, supported_angles(panels, method))
        predictor = AnglePredictor(count, method, force=force, forbid=forbid)
        predictor.fit(panels.reflectance, panels.geometries)
        inputs = [panels.geometries[index] for index in predictor.selected_]
        accuracy = study_designs(
            panels, grid, [checked_design(panels, method, count, inputs, ())], _FOLDS
        ).accuracy
        used = {
            "method": method,
            "description": f"{method}, adapted to {count} angles and {grid[0]:g}-{grid[-1]:g} nm",
            "selected_deg": tuple(predictor.selected_deg_.tolist()),
            "accuracy": accuracy,
        }
        note = (
            f"The model was adapted to {', '.join(each.label for each in inputs)} and {describe_grid(grid)}. "
            f"From those, expect a mean ΔE*ab of {accuracy.mean_de:.2f}."
        )
        return replace(
            self,
            predictor=predictor,
            wavelengths_nm=grid,
            used=self.used.model_copy(update=used),
            notes=(note,),
        )
