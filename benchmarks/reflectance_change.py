"""What `analyse change` marks on paintings mixed from real paints and seen by a simulated camera. Takes a minute."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from common import print_table, reference_data
from reflectance_paintings import FAMILIES, GRID, Studio, random_amounts, random_palette
from scipy.linalg import null_space
from scipy.optimize import brentq

from spectrarig.processing.analysis.maps import map_change
from spectrarig.spectra import delta_e2000, rmse, to_lab
from spectrarig.spectra.colorimetry import xyz_weights
from spectrarig.spectra.datasets import cie_illuminant
from spectrarig.storage import open_result

SHAPE = (192, 256)
PLACES = {"lighter": (60, 70), "hue": (130, 90), "metameric": (70, 170)}
RADIUS_PX = 9


def moved(spectra, scale, rotation_deg):
    """As a camera sees it from elsewhere, a little out of focus, with 0.5 % of distortion and 1 % more light."""
    y, x = np.mgrid[: SHAPE[0], : SHAPE[1]] - np.reshape(SHAPE, (2, 1, 1)) / 2
    place = (
        (x + 1j * y) * (1 + 0.005 * (x**2 + y**2) / 160**2) * np.exp(-1j * np.radians(rotation_deg)) / scale
    )
    place += SHAPE[1] / 2 + 5.3 + 1j * (SHAPE[0] / 2 - 3.6)
    maps = place.real.astype(np.float32), place.imag.astype(np.float32)
    planes = [
        cv2.remap(plane, *maps, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT) for plane in spectra.T.mT
    ]
    return 1.01 * cv2.GaussianBlur(np.dstack(planes), (0, 0), 0.6).clip(0.001)


def disc(place, radius_px):
    y, x = np.ogrid[: SHAPE[0], : SHAPE[1]]
    return np.hypot(y - place[0], x - place[1]) <= radius_px


def retouched(spectra):
    """Two retouchings of ΔE00 2, and one of the same colour under D50 whose spectrum differs by 12 %."""
    spectra = spectra.copy()
    for name, place in PLACES.items():
        area = disc(place, RADIUS_PX)
        paint = spectra[area].mean(axis=0)
        if name == "metameric":
            unseen = null_space(xyz_weights(GRID, "D50").T * paint)
            change = unseen @ unseen.T @ np.cos((GRID - 400) / 28)
            change *= 0.12 * rmse(paint, 0) / rmse(paint * change, 0)
        else:
            change = np.ones(len(GRID)) if name == "lighter" else (GRID - 550) / 150

            def excess(size, paint=paint, change=change):
                return delta_e2000(*to_lab(np.array([paint, paint * (1 + size * change)]), GRID, "D50")) - 2

            change = brentq(excess, 0, 0.95) * change
        spectra[area] *= 1 + change
    return spectra


def main():
    data, rng, rows = reference_data(), np.random.default_rng(0), []
    tungsten = np.divide(*(cie_illuminant(name).resampled(GRID).values[0] for name in ("A", "D65")))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        first = Studio(data, folder)
        later = {"the same": Studio(data, folder, seed=1), "tungsten": Studio(data, folder, tungsten, seed=2)}
        paintings = []
        for family in 2 * FAMILIES:
            palette = random_palette(data, family, 8, rng)
            amounts = random_amounts(8, SHAPE, rng, white=-0.5, blending=0.5)
            amounts[..., -1] *= np.exp(cv2.GaussianBlur(rng.normal(0, 0.8, SHAPE), (0, 0), 1.2))
            paintings.append((spectra := palette.mixed(amounts), first.result(spectra)))
        for lamp, studio in later.items():
            unchanged, found = [], []
            for number, (spectra, before) in enumerate(paintings):
                view = (0.8, 1.15, 0.93, 1.3)[number % 4], rng.uniform(-5, 5)
                for figures, shown in ((unchanged, spectra), (found, retouched(spectra))):
                    after = studio.result(moved(shown, *view))
                    record = map_change(before, after, output := after.with_suffix(".change.h5"))
                    with open_result(output) as maps:
                        changed = maps.layer("changed")[:]
                    inside = [changed[disc(place, RADIUS_PX - 2)].mean() for place in PLACES.values()]
                    figures.append(record.changed_share if figures is unchanged else inside)
            rows.append(
                [
                    lamp,
                    f"{np.mean(unchanged):.2%} (worst {max(unchanged):.2%})",
                    *(f"{np.sum(each > 0.5)} of {len(each)}" for each in np.transpose(found)),
                ]
            )
    print("A retouching is found if over half of it is marked")
    print_table(
        ["Second lamp", "Marked when unchanged", "ΔE00 2, lighter", "ΔE00 2, in hue", "Metameric"], rows
    )


if __name__ == "__main__":
    main()
