"""Paintings of known spectra, mixed from real paints by the two-constant Kubelka-Munk law.

The product assumes the single-constant law, or none. Here every paint has a scattering curve of its own:
measured for the ten oils, and drawn at random for the others, whose files give only reflectance.
"""

import csv
import itertools
from typing import NamedTuple

import numpy as np
import tifffile
from scipy.ndimage import gaussian_filter

from spectrarig.acquisition import import_scan
from spectrarig.processing import calibrate, process
from spectrarig.spectra import Spectra

GRID = np.arange(400, 701, 10.0)
FAMILIES = ("gamblin", "winsor_newton", "usgs", "oils")
# Saunderson's reflections from outside and inside the surface, with most of the gloss kept from the camera.
_OUTER, _INNER = 0.01, 0.5
_CHART = "paints/chart_colorchecker_24.csv"  # Listed column by column.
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


def photograph(folder, name, spectra, system, chart, rng, *, kept=None, grid=GRID):
    """Import noisy 16-bit frames of a (y, x, wavelength) painting, a chart, a white and a dark. Returns the scan.

    `kept` is a (y, x) reflectance at 900 nm, for an infrared band.
    """
    height, width = spectra.shape[:2]
    y, x = np.mgrid[:height, :width] + 0.5
    row, column = 4 * y / height, 6 * x / width
    on_patch = (np.abs(row % 1 - 0.5) < 0.4) & (np.abs(column % 1 - 0.5) < 0.4)
    patches = np.where(
        on_patch[..., None], (chart @ system.T)[4 * column.astype(int) + row.astype(int)], 0.02
    )
    scenes = {"object": spectra @ system.T, "chart": patches, "white": np.ones_like(patches)}
    centres_nm = np.round(system @ grid)
    if kept is not None:
        centres_nm = np.append(centres_nm, 900)
        scenes = {
            role: np.dstack([v, kept if role == "object" else v[..., -1]]) for role, v in scenes.items()
        }
    lines = ["file,role,band,wavelength_nm,exposure_s"]
    for role, responses in (scenes | {"dark": np.zeros((height, width, 1))}).items():
        for band, plane in enumerate(np.moveaxis(responses, -1, 0)):
            # The white and the dark are averages of many frames.
            noise = np.sqrt(30_000 * plane + 15**2) * (0.2 if role in ("white", "dark") else 1)
            counts = np.rint(rng.normal(30_000 * plane + 200, noise)).clip(0, 65535).astype(np.uint16)
            tifffile.imwrite(folder / f"{name}-{role}-{band}.tif", counts)
            band_cells = "," if role == "dark" else f"band {band + 1},{centres_nm[band]:g}"
            lines.append(f"{name}-{role}-{band}.tif,{role},{band_cells},0.1")
    (folder / f"{name}.csv").write_text("\n".join(lines))
    import_scan(folder / f"{name}.csv", folder / f"{name}-scan.h5", bit_depth=16)
    return folder / f"{name}-scan.h5"


class Studio:
    """A camera, calibrated once on a 24-patch chart, that turns paintings into results in `folder`."""

    def __init__(self, data, folder, lamp=1.0, seed=0):
        system = read_table(data / "optics/five_band_system.csv")[1] * lamp
        self.system, self.folder = system / system.sum(axis=1, keepdims=True), folder
        self.chart, self.rng = (
            read_table(data / _CHART)[1],
            np.random.default_rng(seed),
        )
        self._names = (f"{seed}-{number}" for number in itertools.count())
        self.model = folder / f"model-{seed}.h5"
        corners = [(15.5, 15.5), (175.5, 15.5), (175.5, 111.5), (15.5, 111.5)]
        scan = self.scan(np.full((128, 192, len(GRID)), 0.3))
        calibrate(scan, self.model, chart=data / _CHART, corners=corners, align="off")

    def scan(self, spectra, **options):
        return photograph(
            self.folder, next(self._names), spectra, self.system, self.chart, self.rng, **options
        )

    def process(self, scan, **options):
        output = self.folder / f"result-{next(self._names)}.h5"
        process(scan, output, model=self.model, align="off", **options)
        return output

    def result(self, spectra):
        return self.process(self.scan(spectra))


def probe(spectra, spots, rng, *, gain=1.05, gloss=0.01, wobble=0.03, miss_px=0.5):
    """The spots as a hand-held probe reads them: another scale, some gloss, noise, and a little off the mark."""
    y, x = np.ogrid[: spectra.shape[0], : spectra.shape[1]]
    values = []
    for spot in spots:
        centre_x, centre_y = rng.normal((spot.x, spot.y), miss_px)
        paint = spectra[np.hypot(x - centre_x, y - centre_y) <= spot.radius_px].mean(axis=0)
        values.append(rng.normal(paint * gain * rng.normal(1, wobble) + gloss, 0.001))
    return Spectra(tuple(spot.name for spot in spots), GRID, np.array(values))
