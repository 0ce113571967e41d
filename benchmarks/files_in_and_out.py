"""Reading spectra and exporting results, beside what a competent user would write.

python benchmarks/files_in_and_out.py [MEGAPIXELS]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import h5py
import numpy as np
import tifffile
from common import best_times_s, print_table

from spectrarig.processing import export
from spectrarig.spectra import colorchecker_classic, read_spectra, rgb_weights, wavelength_grid
from spectrarig.storage import create_image_result

NM = wavelength_grid(400, 700, 10)
EXPORTS = {"ENVI": "out.img", "multi-band TIFF": "bands.tif", "colour TIFF": "out.tif", "PNG": "out.png"}
PEAK = """
import re, sys
from spectrarig.processing import export
export(sys.argv[1], sys.argv[2], bands=sys.argv[2].endswith("bands.tif"))
print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1000)
"""


def reading(folder):
    path = folder / "paints.csv"
    table = np.c_[np.arange(100_000), np.random.default_rng(0).random((100_000, len(NM)))]
    header = "name," + ",".join(f"{nm:g}" for nm in NM)
    np.savetxt(path, table, ["paint %d"] + ["%.5f"] * len(NM), ",", header=header, comments="")

    def plain():
        names = np.loadtxt(path, str, delimiter=",", skiprows=1, usecols=0)
        return names, np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, len(NM) + 1))

    np.testing.assert_array_equal(read_spectra(path).values, plain()[1])
    times_s = best_times_s(lambda: read_spectra(path), plain)
    print_table(
        ["100,000 spectra from CSV", "read_spectra", "np.loadtxt"],
        [["time", *(f"{t:.2f} s" for t in times_s)]],
    )


def write_result(path, megapixels):
    """Blocks of chart colours with 1 % noise, and a few masked pixels."""
    shape = tuple(round(side * (megapixels / 6.33) ** 0.5) for side in (2060, 3072))
    patches, rng = colorchecker_classic().resampled(NM).values, np.random.default_rng(0)
    with create_image_result(path, shape, NM, simulated=True) as writer:
        noise = rng.normal(1, 0.01, writer.tile).astype(np.float32)
        mask = (rng.random(writer.tile) < 0.001).astype(np.uint8)
        for top in range(0, shape[0], writer.tile[0]):
            for left in range(0, shape[1], writer.tile[1]):
                planes = rng.choice(patches).astype(np.float32)[:, None, None] * rng.permutation(noise)
                writer.write_tile(top, left, planes, noise, mask)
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
    if output.suffix == ".tif":
        rgb = np.tensordot(planes, rgb_weights(NM, "D50", "ProPhoto RGB").astype("f4"), (0, 0)).clip(0, 1)
        pixels = np.rint(np.dstack([rgb ** (1 / 1.8), ~masked]) * 65535).astype(np.uint16)
        return tifffile.imwrite(output, pixels, photometric="rgb", extrasamples=["unassalpha"])
    rgb = np.tensordot(planes, rgb_weights(NM).astype("f4"), (0, 0)).clip(0, 1)
    rgb = np.where(rgb <= 0.0031308, 12.92 * rgb, 1.055 * rgb ** (1 / 2.4) - 0.055)
    return cv2.imwrite(output, np.rint(np.dstack([rgb[..., ::-1], ~masked]) * 255).astype(np.uint8))


def sample(path):
    if path.suffix == ".img":
        return np.array(np.memmap(path, "<f4", "r")[::997])
    return np.array(
        (cv2.imread(path, -1) if path.suffix == ".png" else tifffile.memmap(path)).ravel()[::997], float
    )


def compare(result, output):
    """Each run's file is checked and deleted outside the clock."""
    best_s, samples = [np.inf, np.inf], []
    rivals = (
        lambda: export(result, output, bands=output.name == "bands.tif"),
        lambda: whole_image_export(result, output),
    )
    for index in (0, 1) * 3:
        best_s[index] = min(best_s[index], *best_times_s(rivals[index], repeats=1))
        samples.append(sample(output))
        clear(output)
    np.testing.assert_allclose(*samples[:2], atol=0 if np.nanmax(samples[0]) < 2 else 1)
    return [f"{best_s[0]:.2f} s", f"{best_s[1]:.2f} s", f"{best_s[1] / best_s[0]:.1f} ×"]


def peak_memory(result, output):
    if sys.platform != "linux":
        return "Linux only"
    megabytes = subprocess.check_output([sys.executable, "-c", PEAK, result, output], text=True).strip()
    clear(output)
    return f"{megabytes} MB"


def clear(output):
    output.unlink()
    output.with_suffix(".hdr").unlink(missing_ok=True)


def exporting(folder, megapixels):
    result = folder / "result.h5"
    height, width = write_result(result, megapixels)
    rows = []
    for label, name in EXPORTS.items():
        # Past this size the baseline does not fit in a lab computer's memory.
        times = compare(result, folder / name) if megapixels <= 20 else ["-"] * 3
        rows.append([label, *times, peak_memory(result, folder / name)])
    print_table(
        [f"{width} × {height} × {len(NM)}", "export", "whole-image NumPy", "gain", "export's peak"], rows
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        reading(Path(scratch))
        exporting(Path(scratch), float(sys.argv[1]) if sys.argv[1:] else 6.33)
