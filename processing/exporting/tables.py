"""The spectra of regions or of angles, one a row, as CSV or CGATS."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...base import InputError, new_file
from ...spectra import Floats, specular_deg, write_csv
from ...spectra.formats import write_cgats
from ...storage import AngleResult, ImageResult, Mask
from ..analysis.regions import Region, region_spectrum
from .metadata import SIMULATED


class Table(NamedTuple):
    """`labels` are the columns before the spectra, the first of them the names. Masked values are NaN."""

    labels: dict[str, list[Any]]
    wavelengths_nm: Floats
    reflectance: Floats
    simulated: bool


def region_table(result: ImageResult, regions: Sequence[Region]) -> Table:
    regions = regions or [Region(0, 0, *result.shape[::-1])]
    means = [region_spectrum(result, region) for region in regions]
    labels: dict[str, list[Any]] = {
        "name": [f"{result.caption.object.name} {Region(*region)}" for region in regions],
        "pixels": [mean.pixels for mean in means],
        "masked_pixels": [mean.masked for mean in means],
        "expected_rmse": [mean.uncertainty for mean in means],
        "origin": ["simulated, " * result.simulated + "estimated"] * len(means),
    }
    return Table(
        labels, result.wavelengths_nm, np.array([mean.reflectance for mean in means]), result.simulated
    )


def angle_table(result: AngleResult, keep: Mask) -> Table:
    view_deg = np.tile(result.view_deg, len(result.names))
    reasons = np.bitwise_or.reduce(result.mask, axis=-1).ravel().tolist()
    described = {reason: Mask(reason).describe() for reason in set(reasons)}
    labels: dict[str, list[Any]] = {
        "name": [name for name in result.names for _ in result.view_deg],
        "incidence_deg": [result.incidence_deg] * len(view_deg),
        "view_deg": view_deg.tolist(),
        "aspecular_deg": (specular_deg(result.incidence_deg) - view_deg).round(6).tolist(),
        "origin": [
            "simulated, " * result.simulated + ("measured" if m else "predicted")
            for m in result.measured.flat
        ],
        "mask": [described[reason] for reason in reasons],
    }
    reflectance = np.where(result.mask & (0xFF ^ keep.value), np.nan, result.reflectance)
    return Table(labels, result.wavelengths_nm, reflectance.reshape(len(view_deg), -1), result.simulated)


def write_csv_table(table: Table, output: Path) -> list[str]:
    # A column declares the scale, so that a bright metallic is never read back as percent.
    header = [*table.labels, "scale", *table.wavelengths_nm.tolist()]
    rows = zip(zip(*table.labels.values(), strict=True), table.reflectance, strict=True)
    with new_file(output) as partial:
        write_csv(partial, header, ([*labels, "fraction", *spectrum.tolist()] for labels, spectrum in rows))
    return []


def write_cgats_table(table: Table, output: Path) -> list[str]:
    """CGATS has no way to mark a value, so a spectrum with a masked one is left out. Returns notes."""
    whole = np.flatnonzero(np.isfinite(table.reflectance).all(axis=1))
    if not len(whole):
        raise InputError("Every spectrum has masked values, which CGATS cannot mark. Export to .csv instead.")
    lost = len(table.reflectance) - len(whole)
    notes = [f"{lost} spectra with masked values were left out. CSV keeps them, with empty cells."] * bool(
        lost
    )
    labels = {
        "SAMPLE_NAME" if name == "name" else name.upper(): [column[row] for row in whole]
        for name, column in table.labels.items()
    }
    description = " ".join([f"{SIMULATED}." * table.simulated, "Reflectance in percent.", *notes])
    with new_file(output) as partial:
        write_cgats(partial, description, labels, table.wavelengths_nm, table.reflectance[whole])
    return notes
