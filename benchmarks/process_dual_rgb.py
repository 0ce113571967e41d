"""The accuracy of dual-RGB raws at full size, beside a 3 × 6 matrix fitted to the chart.

The frames are generated here, not by the project's simulator. They show 319 real paints, a ColorChecker and a white.
"""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import tifffile
from common import print_table, reference_data
from reflectance_paintings import read_table

from spectrarig.acquisition import import_scan
from spectrarig.processing import calibrate, process
from spectrarig.spectra import colorchecker_classic, delta_e2000
from spectrarig.spectra.colorimetry import xyz_to_lab, xyz_weights
from spectrarig.storage import open_result

NM = np.arange(380, 731, 5.0)
BLACK, WHITE, ELECTRONS_A_COUNT = 512, 16383, 3
PAINT_GRID, CHART_GRID = (22, 15), (6, 4)
_DNG_TAGS = [
    (33421, 3, 2, (2, 2)),
    (33422, 1, 4, (0, 1, 1, 2)),
    (33434, 5, 1, (1, 4)),
    (50706, 1, 4, (1, 4, 0, 0)),
    (50714, 3, 1, BLACK),
    (50717, 3, 1, WHITE),
]


def bell(centre_nm, sigma_nm):
    return np.exp(-0.5 * ((NM - centre_nm) / sigma_nm) ** 2)


def edge(at_nm, width_nm):
    return 1 / (1 + np.exp((at_nm - NM) / width_nm))


def dual_rgb():
    """Curves like a camera's whose infrared filter is removed, behind blue-green and yellow glass."""
    sensor = [
        0.9 * edge(580, 9) * bell(620, 110) + 0.04,
        bell(535, 42) + 0.12 * edge(680, 25),
        0.8 * bell(460, 36) + 0.02,
    ]
    lamp = bell(560, 170) * (1 - edge(715, 8))
    return {"cyan": sensor * lamp * (1 - edge(590, 22)), "yellow": sensor * lamp * edge(478, 7)}


def real_paints():
    names = ("winsor_newton_240", "gamblin_43", "usgs_pigments_36")
    return np.vstack([read_table(reference_data() / f"paints/{name}.csv", NM)[1] for name in names])


def patch_centres(count, grid, shape):
    pitch_px = 0.9 * min(np.divide(shape[::-1], grid))
    places = np.column_stack(np.divmod(np.arange(count), grid[0])[::-1]) - (np.array(grid) - 1) / 2
    return np.rint(places * pitch_px + np.array(shape[::-1]) / 2).astype(int), pitch_px


def write_frames(folder, setups, shape):
    """Each setup is shifted a little, the light is uneven, and the sensor has shot and read noise."""
    rng = np.random.default_rng(0)
    noise = rng.standard_normal(shape[0] * shape[1] + 9973, np.float32)
    y, x = (np.linspace(-1, 1, size, dtype=np.float32) for size in shape)
    light = np.outer(1 - 0.1 * y**2, 1 - 0.15 * (x - 0.1) ** 2)
    shown = {
        "white": (np.ones((0, len(NM))), CHART_GRID),
        "chart": (colorchecker_classic().resampled(NM).values, CHART_GRID),
        "object": (real_paints(), PAINT_GRID),
    }
    lines = ["file,role,band,exposure_s"]
    for name, curves in setups.items():
        shift = rng.integers(-2, 3, 2)
        for role, (spectra, grid) in shown.items():
            centres, pitch_px = patch_centres(len(spectra), grid, shape)
            frame, half = np.empty(shape, np.float32), round(0.42 * pitch_px)
            for channel, curve in enumerate(curves * 0.8 * (WHITE - BLACK) / curves.sum(axis=1).max()):
                plane = np.full(shape, curve.sum() * (1 if role == "white" else 0.04), np.float32)
                for (left, top), level in zip(centres + shift - half, spectra @ curve, strict=True):
                    plane[top : top + 2 * half, left : left + 2 * half] = level
                plane = cv2.GaussianBlur(plane, (0, 0), 0.7)
                sites = [(0, 0)], [(0, 1), (1, 0)], [(1, 1)]
                for row, column in sites[channel]:
                    frame[row::2, column::2] = plane[row::2, column::2]
            frame *= light
            frame += np.sqrt(frame / ELECTRONS_A_COUNT + 4) * noise[rng.integers(9973) :][
                : frame.size
            ].reshape(shape)
            path, counts = (
                folder / f"{role}-{name}.dng",
                (frame + BLACK + 0.5).astype("u2"),
            )
            tifffile.imwrite(path, counts, photometric="cfa", extratags=_DNG_TAGS)
            lines.append(f"{path.name},{role},{name},0.25")
    (folder / "frames.csv").write_text("\n".join(lines))
    return folder / "frames.csv"


def accuracy(folder, shape=(1000, 1500)):
    scan = folder / "scan.h5"
    import_scan(write_frames(folder, dual_rgb(), shape), scan)
    model = calibrate(scan, folder / "model.h5")
    process(scan, folder / "spectra.h5", model=model)
    process(scan, folder / "bands.h5", bands_only=True)
    paints = real_paints()

    def at_paints(path, half):
        with open_result(path) as result:
            assert result.shape == shape
            picture = result.layer()[:, :]
        centres = patch_centres(len(paints), PAINT_GRID, shape)[0]
        return np.array(
            [picture[y - half : y + half + 1, x - half : x + half + 1].mean((0, 1)) for x, y in centres]
        )

    true_weights, weights = xyz_weights(NM, "D50"), xyz_weights(model.estimator.wavelengths_nm, "D50")
    white, truth = true_weights.sum(axis=0), paints @ true_weights
    chart_xyz = colorchecker_classic().resampled(NM).values @ true_weights
    matrix = np.linalg.lstsq(model.arrays["chart/responses"], chart_xyz)[0]
    rows = []
    for name, half in (("Means of 21 × 21 pixels", 10), ("Single pixels", 0)):
        estimates = (
            at_paints(folder / "spectra.h5", half) @ weights,
            at_paints(folder / "bands.h5", half) @ matrix,
        )
        errors = [delta_e2000(xyz_to_lab(truth, white), xyz_to_lab(xyz, white)) for xyz in estimates]
        rows.append([name, *(f"{each.mean():.2f} (worst {each.max():.1f})" for each in errors)])
    print_table([f"Mean ΔE00 on {len(paints)} paints", "spectrarig", "3 × 6 matrix"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        accuracy(Path(scratch))
