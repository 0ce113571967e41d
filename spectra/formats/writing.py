"""Writing tables that other programs open."""

import csv
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from ...base import FilePath, InputError, new_file
from ...base.threads import slices
from ..grid import Floats
from ..table import Spectra
from .quantities import Kind

_BLOCK_VALUES = 1 << 14
_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)'*\s*[-=+@]")


def write_csv(path: FilePath, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Pass numbers as numbers: text that a spreadsheet would run as a formula gets a leading apostrophe.

    None and NaN become empty cells. The byte-order mark is how Excel knows that the file is UTF-8.
    """
    with Path(path).open("x", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)


def write_labelled_values(
    path: FilePath, header: Sequence[object], labels: Sequence[Sequence[object]], values: Floats
) -> None:
    """As `write_csv`, but quicker for many numbers: each row is its `labels`, and then its row of `values`."""
    # A writer returns what its file's `write` does, so this one gives each line as text.
    as_line = csv.writer(SimpleNamespace(write=str)).writerow
    cell = cache(_cell)
    with Path(path).open("x", encoding="utf-8-sig", newline="") as file:
        file.write(as_line(map(_cell, header)))
        for block in slices(len(values), 1 + _BLOCK_VALUES // values.shape[1]):
            for texts, numbers in zip(labels[block], _number_lines(values[block]), strict=True):
                file.write(f"{as_line(map(cell, texts))[:-2]},{numbers}\r\n")


def write_spectra(path: FilePath, spectra: Spectra, kind: Kind = "reflectance") -> None:
    """A CSV table with a row for each spectrum, which declares its scale and so is never misread."""
    scale = "as measured" if kind == "emission" else "fraction"
    header = ["name", "scale", *spectra.wavelengths_nm.tolist()]
    with new_file(path) as partial:
        write_labelled_values(partial, header, [(name, scale) for name in spectra.names], spectra.values)


def _as_text(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _number_lines(values: Floats) -> list[str]:
    """Each row to seven digits. A JSON encoder writes rounded numbers several times faster than `format` does."""
    from pydantic_core import to_json

    sizes = np.clip(np.abs(values, dtype=float), 1e-290, 1e6)
    units = 10 ** (6 - np.floor(np.log10(sizes)))
    text = to_json((np.rint(values * units) / units).tolist()).decode()
    return text[2:-2].replace("NaN", "").split("],[")


def _cell(value: object) -> str:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else f"{value:.7g}"
    return _as_text(value) if isinstance(value, str) else "" if value is None else str(value)


def write_cgats(
    path: FilePath,
    description: str,
    labels: Mapping[str, Sequence[str | float]],
    wavelengths_nm: Floats,
    reflectance: Floats,
) -> None:
    """(sets, wavelengths) in percent, as ArgyllCMS and LittleCMS read it. CGATS cannot mark a missing value."""
    steps = np.diff(wavelengths_nm)
    if not (len(steps) and np.allclose(steps, steps[0]) and steps[0] >= 1):
        raise InputError(
            "CGATS needs evenly spaced wavelengths, at least 1 nm apart. Export to .csv instead."
        )
    fields = ["SAMPLE_ID", *labels, *(f"SPECTRAL_NM_{round(nm)}" for nm in wavelengths_nm)]
    declared = {
        "MEAS_TYPE": "REFLECTIVE",
        "SPECTRAL_BANDS": str(len(wavelengths_nm)),
        "SPECTRAL_START_NM": f"{wavelengths_nm[0]:f}",
        "SPECTRAL_END_NM": f"{wavelengths_nm[-1]:f}",
        "SPECTRAL_NORM": "100.0",
    }
    with Path(path).open("x", encoding="utf-8", newline="\n") as file:
        file.write(f'CGATS.17\nORIGINATOR "spectrarig"\nDESCRIPTOR {_cgats_field(description)}\n')
        file.writelines(f'KEYWORD "{key}"\n{key} "{value}"\n' for key, value in declared.items())
        file.writelines(f'KEYWORD "{name}"\n' for name in fields[1:] if name != "SAMPLE_NAME")
        file.write(f"NUMBER_OF_FIELDS {len(fields)}\nBEGIN_DATA_FORMAT\n")
        file.write("\t".join(fields) + f"\nEND_DATA_FORMAT\nNUMBER_OF_SETS {len(reflectance)}\nBEGIN_DATA\n")
        numbers = "\t".join(["%.5f"] * len(wavelengths_nm))
        for row, spectrum in enumerate(reflectance):
            cells = [
                str(row + 1),
                *(_cgats_field(column[row]) for column in labels.values()),
                numbers % tuple((100 * spectrum.astype(float)).tolist()),
            ]
            file.write("\t".join(cells) + "\n")
        file.write("END_DATA\n")


def _cgats_field(value: str | float) -> str:
    """Readers disagree on how to escape a quote, and none takes a line break."""
    if not isinstance(value, str):
        return f"{value:.3f}"
    return '"' + " ".join(_as_text(value).replace('"', "'").split()) + '"'
