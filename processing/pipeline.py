"""From a scan file to a result file, for either instrument."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from ..base import FilePath, InputError, require_new
from ..base.threads import Progress, no_progress
from ..spectra import Floats
from ..spectra.grid import same_grid
from ..storage import Role, Scan, open_scan, read_model
from ..storage.coatings_records import AngleRecord
from ..storage.painting_records import ImageRecord, MadeFrom
from ..storage.records import Parent
from .analysis.spots import MeasuredSpots, Spot, load_spots
from .analysis.spots.measured import SpotSpectra
from .correction import Align
from .imaging.bands import invisible_bands
from .imaging.cubes import CUBE_METHOD, is_cube
from .imaging.fitting import cube_model, fit_model
from .imaging.model import CameraModel
from .imaging.painting import Painting
from .imaging.validation import charts_of_scan
from .imaging.writing import write_bands, write_spectra
from .scan_images import ScanImages

ResultRecord: TypeAlias = ImageRecord | AngleRecord
"""Both have `instrument`, `simulated`, `notes` and `made_from`."""


@dataclass(frozen=True, eq=False)
class Recipe:
    """Everything besides the scan that decides a result. See `process`."""

    model: FilePath | CameraModel | None = None
    method: str | None = None
    wavelengths_nm: Floats | None = None
    align: Align = "auto"
    bands_only: bool = False
    spots: MeasuredSpots | None = None

    def __post_init__(self) -> None:
        if self.bands_only and (self.model or self.method or self.spots or self.wavelengths_nm is not None):
            raise InputError(
                "`bands_only=True` estimates no spectra. Leave it out, or else `model=`, `method=`, "
                "`spots=` and `wavelengths_nm=`."
            )

    def made_from(self, scan: Scan, object_name: str | None) -> MadeFrom:
        fingerprint = None
        if isinstance(self.model, CameraModel):
            fingerprint = self.model.stored.fingerprint
        elif self.model is not None:
            fingerprint = read_model(self.model).fingerprint
        return MadeFrom(
            scan=scan.fingerprint,
            object=object_name if len(scan.targets()) > 1 else None,
            model=fingerprint,
            method=None if self.model or self.bands_only else self.method or "auto",
            wavelengths_nm=None if self.wavelengths_nm is None else tuple(map(float, self.wavelengths_nm)),
            align=self.align,
            bands_only=self.bands_only,
            spots=self.spots.fingerprint if self.spots else None,
        )

    def model_for(self, scan: Scan, object_name: str | None) -> tuple[CameraModel, ScanImages]:
        """The given model, or the one that the scan can make from itself, and the scan's pictures for it."""
        if self.model is not None:
            model = self._given_model(self.model)
            return model, model.open_images(scan, self.align)
        if self.method == CUBE_METHOD or (self.method is None and is_cube(scan)):
            return cube_model(scan, self.wavelengths_nm, self.align, object_name)
        has_chart = bool(scan.current(Role.CHART))
        if not has_chart and "system" not in scan.header.spectra:
            raise InputError(
                f"{scan.path} holds neither a chart nor the rig's curves, so it cannot calibrate itself. Make "
                "a model with `calibrate` and give it as `model=`, or use `bands_only=True`."
            )
        return fit_model(
            scan,
            self.method or "auto",
            self.wavelengths_nm,
            self.align,
            object_name=None if has_chart else object_name,
            from_curves=not has_chart,
        )

    def _given_model(self, given: FilePath | CameraModel) -> CameraModel:
        model = given if isinstance(given, CameraModel) else CameraModel.load(given)
        if self.method not in (None, model.record.method):
            raise InputError(
                f"{model.name} was fitted by '{model.record.method}', not '{self.method}'. "
                "Leave out `method=`, or give it to `calibrate`."
            )
        if self.wavelengths_nm is not None and not same_grid(
            self.wavelengths_nm, model.estimator.wavelengths_nm
        ):
            raise InputError(f"{model.name} has its own wavelengths. Give `wavelengths_nm=` to `calibrate`.")
        return model


def process(
    scan: FilePath,
    output: FilePath,
    *,
    model: FilePath | CameraModel | None = None,
    method: str | None = None,
    wavelengths_nm: Floats | None = None,
    object_name: str | None = None,
    align: Align = "auto",
    bands_only: bool = False,
    spots: FilePath | Sequence[Spot] | None = None,
    spot_spectra: SpotSpectra | None = None,
    scale: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> ResultRecord:
    """Write the reflectance in `scan` to `output`, and return what the result says about itself.

    A picture needs a `model` unless the scan holds a chart or the rig's curves; then `method` chooses the
    estimator. A hyperspectral cube and an angle scan need neither. `bands_only` writes a picture's corrected,
    aligned bands instead of spectra. `spots` are places on the painting and `spot_spectra` what a spectrometer
    measured there, in percent or fractions as `scale` says where the files do not; they guide and test its
    spectra. `progress` is called with the steps done and the steps in all.
    """
    require_new(output)
    measured = load_spots(spots, spot_spectra, scale) if spots or spot_spectra or scale else None
    recipe = Recipe(model, method, wavelengths_nm, align, bands_only, measured)
    with open_scan(scan) as opened:
        return write_results(opened, {output: object_name}, recipe, threads, progress or no_progress)[0]


def write_results(
    scan: Scan,
    outputs: Mapping[FilePath, str | None],
    recipe: Recipe,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> list[ResultRecord]:
    """One result for each output's object. The references are reduced, and the model is fitted, once for all."""
    if scan.header.instrument == "goniometer":
        return [_write_angles(scan, output, recipe, name) for output, name in outputs.items()]
    parents = [Parent(kind="scan", name=scan.path.name, fingerprint=scan.fingerprint)]
    if recipe.bands_only:
        images = ScanImages(scan, recipe.align, invisible_bands(scan.header))
        return [
            write_bands(images, name, output, recipe.made_from(scan, name), parents, threads, progress)
            for output, name in outputs.items()
        ]
    model, images = recipe.model_for(scan, next(iter(outputs.values())))
    if recipe.model is not None:
        parents.append(Parent(kind="model", name=Path(model.name).name, fingerprint=model.stored.fingerprint))
    charts = charts_of_scan(model, images)
    records: list[ResultRecord] = []
    for output, name in outputs.items():
        painting = Painting(images, model, name, recipe.spots, charts)
        records.append(
            write_spectra(painting, output, recipe.made_from(scan, name), parents, threads, progress)
        )
    return records


def _write_angles(scan: Scan, output: FilePath, recipe: Recipe, object_name: str | None) -> AngleRecord:
    if recipe.model or recipe.method:
        raise InputError(
            f"{scan.path} is an angle scan, whose reflectance needs no model or method. Leave those out, "
            "or use `angles predict` to fill in other angles."
        )
    if recipe.bands_only or recipe.spots or recipe.align != "auto" or object_name:
        raise InputError(
            f"{scan.path} is an angle scan, with no bands and one result for all its panels. Leave out "
            "`bands_only=True`, `spots=`, `align=` and `object_name=`."
        )
    from .coatings import process_angles

    return process_angles(
        scan, output, wavelengths_nm=recipe.wavelengths_nm, made_from=recipe.made_from(scan, None)
    )
