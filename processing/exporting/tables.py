"""The spectra of regions or of angles, one a row, as CSV or CGATS; and the choice of a coatings format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...base import InputError, new_file
from ...base.threads import Progress
from ...spectra import Floats
from ...spectra.formats import write_cgats, write_labelled_values
from ...storage import AngleResult, ImageResult, Mask
from ...storage.images.stack import SIMULATED_MARK
from ..analysis.regions import region_spectrum
from ..windows import Region
from .angles.bird import write_bird
from .angles.cxf import write_cxf
from .angles.readings import panel_readings

_SAMPLE_COLUMNS = ("name", "standard", "lot", "spot")


class ExportTable(NamedTuple):
    """`labels` are the columns before the values, the first of them the names. Masked values are NaN.

    The values are spectra, or L*a*b* if `lab_conditions` gives their illuminant and observer.
    """

    labels: dict[str, list[Any]]
    wavelengths_nm: Floats
    values: Floats
    simulated: bool
    lab_conditions: str = ""


def export_table(
    result: ImageResult | AngleResult,
    output: Path,
    kind: str,
    regions: Sequence[Region],
    keep: Mask,
    progress: Progress,
) -> tuple[list[Path], list[str]]:
    """The files written, and notes."""
    if isinstance(result, ImageResult):
        table = _region_table(result, regions)
    elif kind == "BiRD":
        return write_bird(result, keep, output, progress)
    elif kind == "CxF3":
        return [output], write_cxf(result, keep, output, progress)
    else:
        table = _angle_table(result, keep)
    if kind == "CGATS":
        return [output], _write_cgats(table, output)
    _write_csv(table, output)
    return [output], []


def _region_table(result: ImageResult, regions: Sequence[Region]) -> ExportTable:
    regions = regions or [Region.whole(result.shape)]
    means = [region_spectrum(result, region) for region in regions]
    labels: dict[str, list[Any]] = {
        "name": [f"{result.caption.object.name} {Region(*region)}" for region in regions],
        "pixels": [mean.pixels for mean in means],
        "masked_pixels": [mean.masked for mean in means],
        "expected_rmse": [mean.uncertainty for mean in means],
        "origin": [_origin("estimated", result.simulated)] * len(means),
    }
    return ExportTable(
        labels, result.wavelengths_nm, np.array([mean.reflectance for mean in means]), result.simulated
    )


def _angle_table(result: AngleResult, keep: Mask) -> ExportTable:
    readings = panel_readings(result, keep)
    described = {mask: mask.describe() for mask in {each.mask for each in readings}}
    labels: dict[str, list[Any]] = {
        "name": [each.sample.name for each in readings],
        "standard": [each.sample.standard for each in readings],
        "lot": [each.sample.batch for each in readings],
        "spot": [] if result.spots is None else [each.spot for each in readings],
        "incidence_deg": [each.geometry.incidence_deg for each in readings],
        "view_deg": [each.geometry.view_deg for each in readings],
        "aspecular_deg": [round(each.geometry.aspecular_deg, 6) for each in readings],
        "azimuth_deg": [each.geometry.azimuth_deg for each in readings],
        "origin": [_origin(each.origin, result.simulated) for each in readings],
        "mask": [described[each.mask] for each in readings],
    }
    for optional in ("standard", "lot", "spot", "azimuth_deg"):
        if not any(labels[optional]):
            del labels[optional]
    conditions = f"{result.record.illuminant}/{result.record.observer_deg}" if result.is_lab else ""
    return ExportTable(
        labels,
        result.wavelengths_nm,
        np.array([each.values for each in readings]),
        result.simulated,
        conditions,
    )


def _origin(word: str, simulated: bool) -> str:
    return f"simulated, {word}" if simulated else word


def _write_csv(table: ExportTable, output: Path) -> None:
    labels = table.labels
    headings: list[Any] = [f"{name} ({table.lab_conditions})" for name in ("L*", "a*", "b*")]
    if not table.lab_conditions:
        # A column declares the scale, so that a bright metallic is never read back as percent.
        labels, headings = labels | {"scale": ["fraction"] * len(table.values)}, table.wavelengths_nm.tolist()
    texts = list(zip(*labels.values(), strict=True))
    with new_file(output) as partial:
        write_labelled_values(partial, [*labels, *headings], texts, table.values)


def _write_cgats(table: ExportTable, output: Path) -> list[str]:
    """CGATS has no way to mark a value, so a spectrum with a masked one is left out. Returns notes."""
    whole = np.flatnonzero(np.isfinite(table.values).all(axis=1))
    if not len(whole):
        raise InputError("Every spectrum has masked values, which CGATS cannot mark. Export to .csv instead.")
    notes = []
    if lost := len(table.values) - len(whole):
        notes.append(f"{lost} spectra with masked values were left out. CSV keeps them, with empty cells.")
    labels = {
        (f"sample_{name}" if name in _SAMPLE_COLUMNS else name).upper(): [column[row] for row in whole]
        for name, column in table.labels.items()
    }
    description = " ".join(["Reflectance in percent.", *notes])
    if table.simulated:
        description = f"{SIMULATED_MARK}. {description}"
    with new_file(output) as partial:
        write_cgats(partial, description, labels, table.wavelengths_nm, table.values[whole])
    return notes
