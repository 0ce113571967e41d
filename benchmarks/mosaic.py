"""Stitching against ashlar: error, seams and processor time.

Run `python benchmarks/mosaic.py [PYTHON]`, where PYTHON is the interpreter of an environment that has ashlar
(which needs Java). Every tile is simulated: 4 × 3 of them, with 18 % overlap, ±15 px of stage error, 0.3° of
rotation, 30 % vignetting, noise, and 1 % of barrel distortion that neither program is told of.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from common import print_table
from sklearn.datasets import load_sample_image

from spectrarig.processing.scan_images import ScanImages
from spectrarig.simulators import painting
from spectrarig.spectra import delta_e2000, resample, to_lab, wavelength_grid
from spectrarig.storage import Role, open_scan

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.processing.tiled import BANDS_NM, BIAS, Tiling

# ashlar gets the frames in memory and already flat-fielded. Its start-up, like ours, is not timed.
ASHLAR = """
import json, sys, time
import numpy as np
from ashlar import reg
frames, stated = (np.load(sys.argv[1])[name] for name in ("frames", "stated"))
class Metadata(reg.Metadata):
    _num_images, num_channels, pixel_size, pixel_dtype = len(frames), frames.shape[1], 1.0, frames.dtype
    def tile_position(self, i): return stated[i, ::-1]
    def tile_size(self, i): return np.array(frames.shape[2:])
class Reader(reg.Reader):
    metadata = Metadata()
    def read(self, series, c): return frames[series, c]
start = time.process_time()
aligner = reg.EdgeAligner(Reader(), channel=2, max_shift=45, filter_sigma=1, do_make_thumbnail=False)
aligner.run()
mosaic = reg.Mosaic(aligner, aligner.mosaic_shape)
planes = np.array([mosaic.assemble_channel(channel) for channel in range(frames.shape[1])])
seconds = time.process_time() - start
np.save(sys.argv[2], planes)
print(json.dumps([seconds, aligner.positions[:, ::-1].tolist()]))
"""


def pictures():
    def painted(shape, seed):
        planes = painting(Tiling.picture_shape(shape), seed, detail_px=shape[0]).reflectance(BANDS_NM)
        return np.array([cv2.GaussianBlur(planes[..., band], (0, 0), 0.7) for band in range(len(BANDS_NM))])

    small, large = (352, 352), (1030, 1536)
    yield "Painting", Tiling(painted(small, 11), seed=11)
    yield "Painting, no flat field", Tiling(painted(small, 12), has_flat=False, seed=12)
    yield (
        "Painting, each tile turned, lamp ±5 %",
        Tiling(painted(small, 13), wobble_deg=0.3, lamp={4: 0.95, 5: 0.95, 7: 1.05}, seed=13),
    )
    # A photograph's own colours are already fringed, so its bands are made from its grey alone.
    grey = cv2.cvtColor(load_sample_image("china.jpg"), cv2.COLOR_RGB2GRAY).astype(np.float32) / 255
    grey = cv2.resize(grey, Tiling.picture_shape()[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)
    yield (
        "Photograph",
        Tiling(np.array([0.03 + 0.8 * grey**power for power in (3, 2.6, 2.2, 2, 1.8)]), seed=14),
    )
    plain = painted(small, 15)
    plain[:, :, -plain.shape[2] // 3 :] = 0.3
    yield "Painting, a third plain", Tiling(plain, seed=15)
    yield "Painting, tiles of 1536 × 1030", Tiling(painted(large, 16), shape=large, seed=16)


def ours(path, align):
    start = time.process_time()
    with open_scan(path) as scan:
        mosaic = ScanImages(scan, align).measured(Role.OBJECT, "canvas")
        height, width = mosaic.shape
        strips = [
            mosaic.read(slice(top, min(top + 256, height)), slice(0, width))[0]
            for top in range(0, height, 256)
        ]
    return time.process_time() - start, mosaic, np.concatenate(strips, axis=1)


def ashlar(python, tiling, folder):
    board = (
        cv2.GaussianBlur(tiling.expose(1).astype(np.float32) - BIAS, (0, 0), 3) if tiling.has_flat else 12_000
    )
    frames = [(np.array(tiling.frames(tile), np.float32) - BIAS) / board for tile in range(len(tiling.cells))]
    np.savez(folder / "tiles.npz", frames=np.uint16(np.clip(frames, 0, 1) * 60_000), stated=tiling.stated)
    printed = subprocess.check_output(
        [python, "-c", ASHLAR, folder / "tiles.npz", folder / "out.npy"], stderr=subprocess.DEVNULL
    )
    seconds, corners = json.loads(printed.splitlines()[-1])
    return (
        seconds,
        lambda tile, points: points + corners[tile],
        np.load(folder / "out.npy") / np.float32(60_000),
    )


def seam_de00(tiling, planes, similarity):
    """The mean ΔE00 from the truth where tiles overlap, in blocks of 3 px, after one gain for each band."""
    truth = tiling.truth(planes.shape[1:], similarity)
    planes, truth = (
        np.dstack([cv2.resize(band, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA) for band in each])
        for each in (planes, truth)
    )
    y, x = 3 * np.indices(truth.shape[:2]) + 1
    seen = np.polyval(similarity, x + 1j * y)
    reach_x, reach_y = np.array(tiling.shape[::-1]) / 2 - 12
    cover = sum(
        (np.abs(seen.real - x) < reach_x) & (np.abs(seen.imag - y) < reach_y) for x, y in tiling.centres
    )
    planes, truth = (each[cover > 1][:: 1 + (cover > 1).sum() // 50_000] for each in (planes, truth))
    planes *= np.median(truth / np.maximum(planes, 1e-6), axis=0)
    grid = wavelength_grid(400, 700, 10)
    return delta_e2000(
        *(to_lab(resample(each, BANDS_NM, grid, hold_ends=True), grid, "D50") for each in (truth, planes))
    ).mean()


def main():
    rows = []
    for name, tiling in pictures():
        with tempfile.TemporaryDirectory() as folder:
            path = tiling.write(Path(folder, "scan.h5"))
            if not rows:
                ours(path, "off")  # So that first-use imports are not timed.
            seconds, mosaic, planes = ours(path, "off")
            matched = [
                n for n, tile in enumerate(mosaic.figures.mosaic.tiles) if tile.placed_by == "overlaps"
            ]
            results = {
                "spectrarig": (
                    seconds,
                    lambda tile, points, mosaic=mosaic: mosaic.layout.to_picture[tile](points),
                    planes,
                )
            }
            if sys.argv[1:]:
                results["ashlar"] = ashlar(sys.argv[1], tiling, Path(folder))
            for program, (seconds, to_picture, planes) in results.items():
                error_px, similarity = tiling.errors_px(to_picture, matched)
                every_px = tiling.errors_px(to_picture)[0]
                error = f"{error_px:.3f}" + (
                    f" ({every_px:.1f} with the plain tiles)" if every_px != error_px else ""
                )
                rows.append(
                    [name, program, error, f"{seam_de00(tiling, planes, similarity):.2f}", f"{seconds:.2f}"]
                )
            rows[-len(results)][-1] += f" ({ours(path, 'auto')[0]:.2f} with the bands aligned)"
    print_table(["Picture", "Program", "RMS error, px", "ΔE00 in the overlaps", "Processor time, s"], rows)


if __name__ == "__main__":
    main()
