"""Band alignment against OpenCV's findTransformECC: error and time at the paper's frame size.

Also real lenses, and soft bands.

Run `python benchmarks/alignment.py [against_ecc] [lenses] [soft_bands]`.
Every frame is simulated: a scene in five bands, each moved by a known
affine map (up to 20 px, 0.5 % in scale and 0.1°), with noise of 0.5 % of white and one band blurred by 2 px.
"""

import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from common import print_table
from sklearn.datasets import load_sample_image

from spectrarig.processing.alignment import OVERVIEW_PX, Alignment, fit_alignment, measure_alignment
from spectrarig.processing.correction.lens import fit_lens
from spectrarig.processing.rasters import binned
from spectrarig.processing.scan_images import ScanImages
from spectrarig.processing.warp import Warp
from spectrarig.simulators import painting
from spectrarig.simulators.easel import PAPER_SHAPE
from spectrarig.simulators.scenes import colour_chart
from spectrarig.spectra import colorchecker_classic, delta_e2000, resample, to_lab, wavelength_grid
from spectrarig.storage import Band, Position, Reading, Role, ScanHeader, open_scan
from spectrarig.storage.scan.writer import write_scan

BANDS_NM = np.array([430.0, 490, 550, 610, 670])
SIZE = PAPER_SHAPE[::-1]
TRIALS = 5


def scenes():
    yield "Painting", np.moveaxis(painting(PAPER_SHAPE, 7).reflectance(BANDS_NM), 2, 0)
    chart = colour_chart(PAPER_SHAPE, colorchecker_classic(), (6, 4))
    yield "ColorChecker", np.moveaxis(chart.reflectance(BANDS_NM), 2, 0)
    # A photograph's own colours are already fringed, so its bands are made from its grey alone.
    grey = cv2.cvtColor(load_sample_image("china.jpg"), cv2.COLOR_RGB2GRAY).astype(np.float32) / 255
    grey = cv2.resize(grey**2.2, SIZE, interpolation=cv2.INTER_CUBIC)
    gains = np.cos(np.linspace(0, 3, SIZE[0]) + np.arange(5)[:, None, None]).astype(np.float32)
    yield "Photograph, contrast reversing across it", 0.5 + gains * (grey - 0.5)


def capture(scene, seed):
    random = np.random.default_rng(seed)
    frames, maps = [], []
    for band, plane in enumerate(scene):
        turn, scale, x, y = random.uniform(-1, 1, 4) * [0.1, 0.005, 14, 14]
        affine = cv2.getRotationMatrix2D((SIZE[0] / 2, SIZE[1] / 2), turn, 1 + scale)
        affine[:, 2] += x, y
        frame = cv2.GaussianBlur(plane, (0, 0), np.hypot(0.6, 2 * (band == seed % 5)))
        frame = cv2.warpAffine(frame, affine, SIZE, flags=cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)
        frames.append(frame + 0.005 * random.standard_normal(PAPER_SHAPE, np.float32))
        maps.append(np.vstack([affine, [0, 0, 1]]))
    return np.array(frames), np.array(maps)


def ours(frames):
    overview = np.array([binned(frame, -(-SIZE[0] // OVERVIEW_PX)) for frame in frames])
    found = fit_alignment(
        lambda band, *window: frames[band][window], PAPER_SHAPE, overview, BANDS_NM.astype(str)
    )
    return [found.warp(band) for band in range(5)], found.reference


def ecc(frames, finest, on_edges):
    """Phase correlation, then affine ECC down a pyramid to 1/2**finest of full size.

    On edge strength, rather than on the frames themselves, it copes with reversed contrast.
    """
    pyramids = []
    for frame in frames:
        levels = [frame]
        for _ in range(3):
            levels.append(cv2.pyrDown(levels[-1]))
        levels = levels[finest:]
        if on_edges:
            levels = [cv2.magnitude(cv2.Sobel(each, -1, 1, 0), cv2.Sobel(each, -1, 0, 1)) for each in levels]
        pyramids.append(levels[::-1])
    maps = np.tile(np.eye(2, 3, dtype=np.float32), (5, 1, 1))
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-4)
    for band in (0, 1, 3, 4):
        first, second = pyramids[2][0].copy(), pyramids[band][0].copy()
        shift, _ = cv2.phaseCorrelate(first, second, cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F))
        # A start beyond the known range has locked onto another patch, and is worse than none.
        maps[band, :, 2] = np.divide(shift, 2) if np.hypot(*shift) * 8 < 45 else 0
        for template, image in zip(pyramids[2], pyramids[band], strict=True):
            maps[band, :, 2] *= 2
            try:
                maps[band] = cv2.findTransformECC(template, image, maps[band], cv2.MOTION_AFFINE, stop)[1]
            except cv2.error:
                maps[band] = np.nan
                break
    maps[:, :, 2] *= 2**finest
    return [Warp(each) for each in maps], 2


def errors_px(found, reference, maps):
    """The worst band's RMS error over the frame, and its error in the worst corner."""
    points = np.array([[x, y, 1] for x in np.linspace(0, SIZE[0], 21) for y in np.linspace(0, SIZE[1], 21)])
    true = (maps @ np.linalg.inv(maps[reference]))[:, :2] @ points.T
    errors = np.linalg.norm(np.array([warp(points[:, :2]).T for warp in found]) - true, axis=1)
    return np.sqrt(np.mean(errors**2, axis=1)).max(), errors.max()


def through_lens(plane, corner_px=0.0, scale=1.0):
    y, x = np.indices(plane.shape, np.float32)
    seen = looked_at(x + 1j * y, plane.shape, corner_px, scale).astype(np.complex64)
    return cv2.remap(plane, seen.real.copy(), seen.imag.copy(), cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)


def looked_at(points, shape, corner_px, scale):
    centre = complex(shape[1] - 1, shape[0] - 1) / 2
    return centre + (points - centre) * (scale + corner_px * np.abs(points - centre) ** 2 / abs(centre) ** 3)


def noisy(planes, seed, sigma=0.004):
    return np.float32(planes) + sigma * np.random.default_rng(seed).standard_normal(
        np.shape(planes), np.float32
    )


def in_memory(frames):
    cell = -(-max(frames.shape) // OVERVIEW_PX)
    return lambda band, *window: frames[band][window], np.array([binned(frame, cell) for frame in frames])


def sharp_bands(scene):
    return [cv2.GaussianBlur(plane, (0, 0), 0.7) for plane in np.moveaxis(scene.reflectance(BANDS_NM), 2, 0)]


def lenses():
    """The worst band's error in its worst corner, beside what is reported, for each of three paintings."""
    rows, corners = {}, np.array([(x, y) for x in (0, SIZE[0] - 1) for y in (0, SIZE[1] - 1)], float)
    cases = {
        "8 px of radial difference": (8, 0),
        "Refocusing that scales by 2 %": (0, 0.02),
        "4 px radial, left unaligned": (4, 0),
    }
    for seed in (21, 22, 23):
        bands = sharp_bands(painting(PAPER_SHAPE, seed))
        for name, (radial_px, stretch) in cases.items():
            optics = [(radial_px * share, 1 + stretch * share) for share in (-1, -0.5, 0, 0.5, 1)]
            read, overview = in_memory(
                noisy([through_lens(band, *each) for band, each in zip(bands, optics, strict=True)], seed)
            )
            if "unaligned" in name:
                found = measure_alignment(read, overview, Alignment.identity(5, PAPER_SHAPE))
            else:
                found = fit_alignment(read, PAPER_SHAPE, overview, BANDS_NM.astype(str))
            seen = np.array(
                [
                    looked_at(found.warp(band)(corners) @ (1, 1j), PAPER_SHAPE, *optics[band])
                    for band in range(5)
                ]
            )
            rows.setdefault(name, []).append(
                (np.abs(seen - seen[found.reference]).max(), found.corner_residual_px.max())
            )
    cells = [
        [name, *(", ".join(f"{px:.2f}" for px in each) for each in np.transpose(trials))]
        for name, trials in rows.items()
    ]
    print_table(["Between the middle band and the ends", "True error, px", "Reported, px"], cells)

    chart, rows = sharp_bands(colour_chart(PAPER_SHAPE, colorchecker_classic(), (6, 4)))[2], []
    for corner_px in (0, 5, 18, -18):
        lens = (
            fit_lens(in_memory(noisy([through_lens(chart, corner_px)], 0))[1][0], 4, PAPER_SHAPE)
            or Warp.scaling()
        )
        seen = looked_at(lens(corners) @ (1, 1j), PAPER_SHAPE, corner_px, 1)
        rows.append([corner_px, f"{np.abs(seen - corners @ (1, 1j)).max():.1f}"])
    print_table(["The lens's distortion, px", "Left after a ColorChecker, px"], rows)


def soft_bands():
    """Mean ΔE00 from the sharp painting, with the bands joined by straight lines for spectra."""
    shape, grid, rows = (515, 768), wavelength_grid(400, 700, 10), []
    sharp = sharp_bands(painting(shape, 24))

    def lab(planes):
        return to_lab(
            resample(np.dstack(planes)[9:-9:3, 9:-9:3], BANDS_NM, grid, hold_ends=True), grid, "D50"
        )

    for blurs_px in (
        (0, 0, 0, 0, 0),
        (2, 0, 0, 0, 2),
        (5, 0, 0, 0, 3),
        (0, 0, 3, 0, 0),
        (0, 0, 5, 0, 0),
        (0, 4, 3, 2, 5),
    ):
        planes = [
            cv2.GaussianBlur(plane, (0, 0), px) if px else plane
            for plane, px in zip(sharp, blurs_px, strict=True)
        ]
        bands = tuple(Band(f"{nm:g}", nm) for nm in BANDS_NM.tolist())
        header = ScanHeader(
            instrument="camera",
            shape=shape,
            dtype="float32",
            saturation=np.inf,
            signal="reflectance",
            bands=bands,
        )
        readings = [Reading(Role.OBJECT, "painting", Position(band.name)) for band in bands]
        with tempfile.TemporaryDirectory() as folder:
            write_scan(
                Path(folder, "scan.h5"), header, zip(readings, noisy(planes, 0, 0.001), strict=True), 5
            )
            with open_scan(Path(folder, "scan.h5")) as scan:
                images = ScanImages(scan)
                both = images.measured(Role.OBJECT, "painting"), images.image(Role.OBJECT, "painting")
                errors = [
                    delta_e2000(lab(sharp), lab(each.read(*map(slice, (0, 0), shape))[0])).mean()
                    for each in both
                ]
        rows.append([", ".join(map(str, blurs_px)), *(f"{error:.2f}" for error in errors)])
    print_table(["Blur of each band, px", "ΔE00 as measured", "Matched"], rows)


def against_ecc():
    methods = {
        "spectrarig": ours,
        "ECC, quarter size": lambda frames: ecc(frames, 2, False),
        "ECC on edges, quarter size": lambda frames: ecc(frames, 2, True),
        "ECC on edges, half size": lambda frames: ecc(frames, 1, True),
    }
    rows = []
    for name, scene in scenes():
        errors, times = [], np.full(len(methods), np.inf)
        for seed in range(TRIALS):
            frames, maps = capture(scene, seed)
            errors.append([])
            for place, method in enumerate(methods.values()):
                start = time.process_time()
                found = method(frames)
                times[place] = min(times[place], time.process_time() - start)
                errors[-1].append(errors_px(*found, maps))
        for method, worst, time_s in zip(methods, np.max(errors, axis=0), times, strict=True):
            cells = ["fails" if np.isnan(error) else f"{error:.2f}" for error in worst]
            rows.append([name, method, *cells, f"{time_s:.2f}"])
    print(f"The worst band in {TRIALS} trials, each with another band blurred.\n")
    print_table(["Scene", "Method", "RMS error, px", "Corner error, px", "Processor time, s"], rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("against_ecc", "lenses", "soft_bands"):
        globals()[part]()
