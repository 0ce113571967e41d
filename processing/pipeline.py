"""From a scan file to a result file, for either instrument."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..base import FilePath, InputError, require_new
from ..spectra import Floats, same_grid
from ..storage import Scan, file_kind, open_scan, read_model, write_angle_result
from .coatings import reflectance_factors
from .correction.target import Align, CameraScan
from .imaging.calibration import own_model
from .imaging.model import CameraModel
from .imaging.reflectance import process_image


@dataclass(frozen=True, eq=False)
class Recipe:
    """Everything besides the scan that decides a result."""

    model: FilePath | None = None
    method: str | None = None
    wavelengths_nm: Floats | None = None
    align: Align = "auto"

    def made_from(self, scan: Scan, object_name: str | None) -> dict[str, Any]:
        """Stored in the result: while it stays equal, processing again would give the same file."""
        return {
            "scan": scan.fingerprint,
            "object": object_name if len(scan.targets()) > 1 else None,
            "model": None if self.model is None else read_model(self.model).fingerprint,
            "method": None if self.model else self.method or "auto",
            "wavelengths_nm": None if self.wavelengths_nm is None else list(map(float, self.wavelengths_nm)),
            "align": self.align,
        }


def process(
    scan: FilePath,
    output: FilePath,
    *,
    model: FilePath | None = None,
    method: str | None = None,
    wavelengths_nm: Floats | None = None,
    object_name: str | None = None,
    align: Align = "auto",
    threads: int | None = None,
) -> dict[str, Any]:
    """Write the reflectance in `scan` to `output`, and return the result's details.

    An image needs a `model` unless the scan holds a chart or the rig's curves; then `method` chooses the
    estimator. An angle scan gives reflectance factors, and needs neither.
    """
    require_new(output)
    recipe = Recipe(model, method, wavelengths_nm, align)
    with open_scan(scan) as opened:
        made_from = recipe.made_from(opened, object_name)
        if opened.header.instrument == "goniometer":
            return _process_angles(opened, output, recipe, made_from)
        source = CameraScan(opened, align)
        if model is None:
            fitted = own_model(source, object_name, method or "auto", wavelengths_nm)
        else:
            fitted = _saved_model(model, recipe)
        return process_image(source, output, fitted, object_name, made_from, threads)


def _saved_model(path: FilePath, recipe: Recipe) -> CameraModel:
    model = CameraModel.load(path)
    if recipe.method not in (None, model.details["method"]):
        raise InputError(
            f"{path} was fitted by '{model.details['method']}', not '{recipe.method}'. "
            "Leave out --method, or give it to `spectrarig calibrate`."
        )
    if recipe.wavelengths_nm is not None and not same_grid(
        recipe.wavelengths_nm, model.estimator.wavelengths_nm
    ):
        raise InputError(
            f"{path} has its own wavelengths. Give --wavelengths to `spectrarig calibrate` instead."
        )
    return model


def _process_angles(
    scan: Scan, output: FilePath, recipe: Recipe, made_from: dict[str, Any]
) -> dict[str, Any]:
    if recipe.model or recipe.method:
        raise InputError(
            f"{scan.path} is an angle scan, whose reflectance needs no model or method. Leave those out, "
            "or use `spectrarig angles predict` to fill in other angles."
        )
    result = reflectance_factors(scan, recipe.wavelengths_nm)
    result = replace(result, details=result.details | {"made_from": made_from})
    write_angle_result(output, result)
    return result.details | {"simulated": result.simulated}


@contextmanager
def as_result(path: FilePath, object_name: str | None = None) -> Iterator[FilePath]:
    """A model or result as it is; a scan, processed with default settings into a temporary result."""
    if file_kind(path) != "scan":
        yield path
        return
    with TemporaryDirectory(prefix="spectrarig-") as folder:
        process(path, Path(folder, "result.h5"), object_name=object_name)
        yield Path(folder, "result.h5")
