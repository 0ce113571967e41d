"""How often a chart is found unaided, and how often a shuffled reference is refused.

Run `python benchmarks/charts.py`. The pictures are simulated from measured chart spectra: any angle, some
perspective, patches of 12 px and up, dark, grey, light or no gaps, a photograph behind, uneven light, noise,
and 3 to 16 bands of unknown gain and order. Every fifth is gamma-encoded.
"""

import time

import cv2
import numpy as np
from common import print_table, reference_data
from sklearn.datasets import load_sample_images

from spectrarig.processing.charts import locate_chart
from spectrarig.spectra import InputError, read_spectra
from spectrarig.spectra.chart_layout import arrange_reference

SIZE = (800, 540)
TRIALS = 25


def photograph(reference, grid, backgrounds, seed):
    """The bands, the true corners and the patch pitch."""
    random = np.random.default_rng(seed)
    centres_nm = random.permutation(np.linspace(430, 670, random.choice([3, 5, 7, 16])))
    filters = np.exp(-0.5 * ((reference.wavelengths_nm[:, None] - centres_nm) / random.uniform(8, 35)) ** 2)
    colours = reference.values @ (filters / filters.sum(axis=0))

    outline = grid.corner_cells + np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    skewed = outline + random.uniform(-0.1, 0.1, (4, 2)) * grid.rows
    turned = skewed @ cv2.getRotationMatrix2D((0, 0), random.uniform(0, 360), 1)[:, :2]
    pitch_px = random.uniform(12, min(SIZE / np.ptp(turned, axis=0)))
    turned = (turned - turned.min(axis=0)) * pitch_px
    turned += random.random(2) * (SIZE - turned.max(axis=0))
    to_cells = cv2.getPerspectiveTransform(np.float32(turned), np.float32(outline))
    where = cv2.perspectiveTransform(np.indices(SIZE, np.float32).T, to_cells)
    cell = np.rint(where).astype(int)

    behind = cv2.resize(backgrounds[seed % 2], SIZE) / 255
    image = behind[:, :, (centres_nm < 590) * 1 + (centres_nm < 490)] ** 2.2
    image[np.all((where > -1) & (where < grid), axis=2)] = random.choice([0.01, 0.03, 0.2, 0.85])
    on_patch = (cell >= 0) & (cell < grid) & (np.abs(where - cell) <= random.choice([0.35, 0.42, 0.5]))
    image[on_patch.all(axis=2)] = colours[cell[on_patch.all(axis=2)] @ [1, grid.columns]]
    image = np.array([cv2.GaussianBlur(band, (0, 0), 0.8) for band in np.moveaxis(image, 2, 0)])
    image = image * (1 - 0.4 * np.linspace(-0.5, 1, SIZE[0]) ** 2) + random.normal(0, 0.005, image.shape)
    image = np.maximum(image, 0) ** (0.45 if seed % 5 == 0 else 1) * random.uniform(
        0.1, 10, (len(image), 1, 1)
    )
    corners = cv2.perspectiveTransform(grid.corner_cells[None], np.linalg.inv(to_cells))[0]
    return np.float32(image), corners, pitch_px


def attempt(image, reference, grid):
    try:
        return locate_chart(image, reference, grid)
    except InputError:
        return None


def main():
    backgrounds, rows = load_sample_images().images, []
    for number, path in enumerate(sorted(reference_data().glob("paints/chart_*.csv"))):
        reference, grid = arrange_reference(read_spectra(path))
        errors, times, outliers, accepted = [], [], 0, 0
        for seed in range(number * TRIALS, (number + 1) * TRIALS):
            image, corners, pitch_px = photograph(reference, grid, backgrounds, seed)
            start = time.perf_counter()
            if found := attempt(image, reference, grid):
                times.append(time.perf_counter() - start)
                errors.append(np.linalg.norm(found.corners - corners, axis=1).max() / pitch_px)
                outliers += len(found.outliers)
            if seed % 5 == 1:
                shuffled = reference.take(np.random.default_rng(seed).permutation(grid.patches))
                accepted += attempt(image, shuffled, grid) is not None
        found_of, accepted_of = f"{len(errors)} of {TRIALS}", f"{accepted} of {TRIALS // 5}"
        rows.append(
            [path.stem, found_of, f"{max(errors):.2f}", outliers, accepted_of, f"{np.median(times):.2f}"]
        )
    header = [
        "Chart",
        "Found",
        "Worst corner, pitches",
        "False outliers",
        "Shuffles accepted",
        "Median time, s",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    main()
