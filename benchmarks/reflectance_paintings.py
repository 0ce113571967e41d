"""Paintings of known spectra, mixed from real paints by the two-constant Kubelka-Munk law.

The product assumes the single-constant law, or none. Here every paint has a scattering curve of its own:
measured for the ten oils, and drawn at random for the others, whose files give only reflectance.
"""

import csv
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

GRID = np.arange(400, 701, 10.0)
FAMILIES = ("gamblin", "winsor_newton", "usgs", "oils")
# Saunderson's reflections from outside and inside the surface, with most of the gloss kept from the camera.
_OUTER, _INNER = 0.01, 0.5
_FILES = {"gamblin": "gamblin_43", "winsor_newton": "winsor_newton_240", "usgs": "usgs_pigments_36"}


class Palette(NamedTuple):
    """The last paint is white."""

    names: list
    absorption: np.ndarray
    scattering: np.ndarray

    def mixed(self, amounts):
        ratio = (amounts @ self.absorption) / (amounts @ self.scattering)
        body = 1 / (1 + ratio + np.sqrt(ratio * (ratio + 2)))
        return _OUTER + (1 - _OUTER) * (1 - _INNER) * body / (1 - _INNER * body)

    @property
    def masstones(self):
        return self.mixed(np.eye(len(self.names)))


def read_table(path, grid=GRID):
    with path.open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    known_nm = np.array(header[1:], float)
    return [row[0] for row in rows], np.array(
        [np.interp(grid, known_nm, np.array(row[1:], float)) for row in rows]
    )


def random_palette(data, family, count, rng, grid=GRID):
    """`count` coloured paints (the oils have only eight) and a white."""
    names, absorption = read_table(data / "paints/oils_10_absorption.csv", grid)
    scattering = read_table(data / "paints/oils_10_scattering.csv", grid)[1]
    oils = Palette(names, absorption.clip(1e-4), scattering.clip(1e-3))
    if family == "oils":
        rows = [*rng.permutation([1, 3, 4, 5, 6, 7, 8, 9])[:count], 0]
        return Palette([names[row] for row in rows], oils.absorption[rows], oils.scattering[rows])
    names, spectra = read_table(data / f"paints/{_FILES.get(family, family)}.csv", grid)
    rows = rng.choice(np.flatnonzero(spectra.min(axis=1) < 0.5), count, replace=False)
    inside = np.clip(spectra[rows] - _OUTER, 0.002, 0.97)
    body = inside / ((1 - _OUTER) * (1 - _INNER) + _INNER * inside)
    # Dark paints are mostly transparent ones, and small particles scatter blue light more.
    level = np.sqrt(spectra[rows].mean(axis=1, keepdims=True)) * rng.lognormal(-0.5, 0.6, (count, 1))
    scattering = level * (550 / grid) ** rng.uniform(0, 2, (count, 1))
    return Palette(
        [*(names[row].split("|")[-1] for row in rows), oils.names[0]],
        np.vstack([scattering * (1 - body) ** 2 / (2 * body), oils.absorption[0]]),
        np.vstack([scattering, oils.scattering[0]]),
    )


def random_amounts(count, shape, rng, *, white=0.0, blending=1.0):
    """(y, x, count + 1): passages of one to three paints that blend at their edges, with more or less white."""

    def fields(number, size):
        noise = gaussian_filter(rng.normal(size=(*shape, number)), (size, size, 0), mode="wrap")
        return (noise - noise.mean(axis=(0, 1))) / noise.std(axis=(0, 1))

    coloured = np.exp(3 / blending * fields(count, min(shape) / 14))
    tint = 1 / (1 + np.exp(-1.5 * fields(1, min(shape) / 16) - white))
    return np.concatenate([coloured / coloured.sum(axis=-1, keepdims=True) * (1 - tint), tint], axis=-1)
