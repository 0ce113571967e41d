"""One reader for every file of spectra."""

import csv
from typing import Literal, TypeAlias

import numpy as np

from ..table import Spectra
from .text import FilePath, read_text

Kind: TypeAlias = Literal["reflectance", "transmittance", "emission"]


def read_spectra(path: FilePath, kind: Kind = "reflectance", scale: str | None = None) -> Spectra:
    header, *rows = csv.reader(read_text(path).strip().split("\n"))
    values = np.array([row[1:] for row in rows], float) / (100 if scale == "percent" else 1)
    return Spectra(tuple(row[0] for row in rows), np.array(header[1:], float), values, str(path))
