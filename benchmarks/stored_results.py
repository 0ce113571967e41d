"""Exporting a result beside what a competent user would write, and zooming into one from a cold disk.

python benchmarks/stored_results.py export [MEGAPIXELS]
python benchmarks/stored_results.py zoom [MEGAPIXELS]      # 100 megapixels need 13 GB of disk

Linux only.
"""

import math
import os
import sys
import tempfile
import time
from pathlib import Path

import cv2
import h5py
import numpy as np
import tifffile
from common import SPECTRARIG, measure_command, print_table

from spectrarig.processing import Region, export
from spectrarig.processing.analysis.views import colour_view, mask_view
from spectrarig.spectra import colorchecker_classic, wavelength_grid
from spectrarig.spectra.colorimetry import rgb_weights
from spectrarig.storage import open_result
from spectrarig.storage.result.schema import LayerSpec
from spectrarig.storage.result.writer import create_layers

NM = wavelength_grid(400, 700, 10)
EXPORTS = {
    "ENVI": ("out.img", {}),
    "multi-band TIFF": ("bands.tif", {"bands": True}),
    "colour TIFF": ("out.tif", {}),
    "PNG": ("out.png", {}),
    "pyramid": ("pyramid.tif", {"pyramid": True}),
}
VIEW_PX = (800, 1200)


def write_result(path, megapixels):
    """Blocks of chart colours with 1 % noise, and a few masked pixels."""
    shape = tuple(round(side * (megapixels / 6.33) ** 0.5) for side in (2060, 3072))
    patches, rng = colorchecker_classic().resampled(NM).values, np.random.default_rng(0)
    with create_layers(
        path, shape, [LayerSpec.reflectance(NM), LayerSpec.uncertainty()], simulated=True
    ) as writer:
        noise = rng.normal(1, 0.01, writer.tile).astype(np.float32)
        mask = (rng.random(writer.tile) < 0.001).astype(np.uint8)
        for top in range(0, shape[0], writer.tile[0]):
            for left in range(0, shape[1], writer.tile[1]):
                planes = rng.choice(patches).astype(np.float32)[:, None, None] * rng.permutation(noise)
                writer.write(top, left, reflectance=planes, uncertainty=noise, mask=mask)
    return shape


def whole_image_export(result, output):
    """The cube in memory, read a plane at a time: slicing it whole through h5py is slower still."""
    with h5py.File(result) as file:
        masked = file["mask"][()] > 0
        planes = np.empty((len(NM), *masked.shape, 1), np.float32)
        for band, plane in enumerate(planes):
            file["reflectance"].read_direct(plane, np.s_[:, :, band : band + 1])
    planes = planes[..., 0]
    if output.name in ("out.img", "bands.tif"):
        planes[:, masked] = np.nan
        return planes.tofile(output) if output.suffix == ".img" else tifffile.imwrite(output, planes)
    if output.name == "out.tif":
        rgb = np.tensordot(planes, rgb_weights(NM, "D50", "ProPhoto RGB").astype("f4"), (0, 0)).clip(0, 1)
        pixels = np.rint(np.dstack([rgb ** (1 / 1.8), ~masked]) * 65535).astype(np.uint16)
        return tifffile.imwrite(output, pixels, photometric="rgb", extrasamples=["unassalpha"])
    rgb = np.tensordot(planes, rgb_weights(NM).astype("f4"), (0, 0)).clip(0, 1)
    rgb = np.where(rgb <= 0.0031308, 12.92 * rgb, 1.055 * rgb ** (1 / 2.4) - 0.055)
    if output.suffix == ".png":
        return cv2.imwrite(output, np.rint(np.dstack([rgb[..., ::-1], ~masked]) * 255).astype(np.uint8))
    level = np.rint(rgb * 255).astype(np.uint8)
    with tifffile.TiffWriter(output) as tiff:
        for _ in range(1 + math.ceil(math.log2(max(masked.shape) / 256))):
            tiff.write(
                level, tile=(256, 256), compression="zlib", compressionargs={"level": 1}, predictor=True
            )
            level = cv2.resize(level, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return None


def sample(path):
    if path.suffix == ".img":
        return np.array(np.memmap(path, "<f4", "r")[::997])
    return np.array(
        (cv2.imread(path, -1) if path.suffix == ".png" else tifffile.imread(path)).ravel()[::997], float
    )


def clear(output):
    output.unlink()
    output.with_suffix(".hdr").unlink(missing_ok=True)


def forget(path):
    """Drop a file from the system's cache."""
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def compare(result, output, options):
    """The best (wall, processor) times: ours, the script's from the disk, and the script's from the cache.

    Each run's file is checked and deleted outside the clock.
    """
    best_s, samples = np.full((3, 2), np.inf), []
    rivals = (lambda: export(result, output, **options), *[lambda: whole_image_export(result, output)] * 2)
    for index in (0, 1, 2) * 2:
        if index < 2:
            forget(result)
        start = np.array([time.perf_counter(), time.process_time()])
        rivals[index]()
        best_s[index] = np.minimum(best_s[index], [time.perf_counter(), time.process_time()] - start)
        samples.append(sample(output))
        clear(output)
    np.testing.assert_allclose(*samples[:2], atol=0 if np.nanmax(samples[0]) < 2 else 1)
    return [f"{wall_s:.2f} s ({cpu_s:.2f} s)" for wall_s, cpu_s in best_s]


def exporting(result, megapixels):
    height, width = write_result(result, megapixels)
    rows = []
    for label, (name, options) in EXPORTS.items():
        output = result.with_name(name)
        # Past this size the baseline does not fit in a lab computer's memory.
        times = compare(result, output, options) if megapixels <= 20 else ["-"] * 3
        flags = [f"--{option}" for option in options]
        peak_mb = measure_command(*SPECTRARIG, "export", result, "-o", output, *flags)[1]
        clear(output)
        rows.append([label, *times, f"{peak_mb:.0f} MB"])
    rivals = ["export: wall (CPU)", "NumPy, from the disk", "NumPy, from the cache"]
    print_table([f"{width} × {height} × {len(NM)}", *rivals, "export's peak"], rows)


def zooming(result, megapixels):
    height, width = write_result(result, megapixels)
    rgb_weights(NM)
    rows = []
    for step in (16, 8, 4, 2, 1):
        size = np.minimum(np.array(VIEW_PX) * step, (height, width))
        top, left = ((height, width) - size) // 2 // step * step
        region = Region(left, top, size[1], size[0])
        forget(result)
        start = time.perf_counter(), time.process_time()
        with open_result(result) as opened:
            colour_view(opened, region, step)
            mask_view(opened, region, step)
        rows.append(
            [
                f"1 : {step}",
                f"{time.perf_counter() - start[0]:.2f} s",
                f"{time.process_time() - start[1]:.2f} s",
            ]
        )
    print_table([f"{width} × {height}, open and draw {VIEW_PX[1]} × {VIEW_PX[0]}", "wall", "CPU"], rows)


if __name__ == "__main__":
    trial, usual_megapixels = (zooming, 100) if sys.argv[1:2] == ["zoom"] else (exporting, 6.33)
    with tempfile.TemporaryDirectory() as scratch:
        trial(Path(scratch, "result.h5"), float(sys.argv[2]) if sys.argv[2:] else usual_megapixels)
