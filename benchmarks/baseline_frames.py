"""What a competent user would write for a folder of raw or TIFF frames: rawpy, OpenCV and NumPy in float32.

Usage: python baseline_frames.py frames.csv matrix.npy result.h5
It divides by the flat, aligns and applies a matrix. It checks nothing, masks nothing and gives no uncertainty.
"""

import csv
import sys
from pathlib import Path

import cv2
import h5py
import numpy as np
import rawpy
import tifffile

listed, matrix, result_path = Path(sys.argv[1]), np.load(sys.argv[2]), sys.argv[3]
rows = list(csv.DictReader(listed.read_text().splitlines()))
dark = next((tifffile.imread(listed.parent / row["file"]) for row in rows if row["role"] == "dark"), 0)


def planes(row):
    path = listed.parent / row["file"]
    if path.suffix == ".tif":
        return [tifffile.imread(path).astype(np.float32) - dark]
    with rawpy.imread(str(path)) as raw:
        linear = raw.postprocess(
            demosaic_algorithm=rawpy.DemosaicAlgorithm.LINEAR,
            output_color=rawpy.ColorSpace.raw,
            gamma=(1, 1),
            no_auto_bright=True,
            adjust_maximum_thr=0,
            user_wb=[1, 1, 1, 1],
            output_bps=16,
        )
    return cv2.split(linear.astype(np.float32))


bands = []
for flat, painting in zip(
    *([row for row in rows if row["role"] == role] for role in ("white", "object")), strict=True
):
    bands += [
        mine / cv2.blur(board, (15, 15)) for mine, board in zip(planes(painting), planes(flat), strict=True)
    ]
height, width = bands[0].shape


def edges(band, x, y):
    window = band[y - 128 : y + 128, x - 128 : x + 128]
    return np.sqrt(cv2.magnitude(cv2.Sobel(window, -1, 1, 0), cv2.Sobel(window, -1, 0, 1)))


places = np.float32([(width * x // 10, height * y // 8) for x in (1, 3, 5, 7, 9) for y in (1, 3, 5, 7)])
reference, taper = len(bands) // 2, cv2.createHanningWindow((256, 256), cv2.CV_32F)
for index, band in enumerate(bands):
    if index != reference:
        shifts = [
            cv2.phaseCorrelate(edges(bands[reference], x, y), edges(band, x, y), taper)[0]
            for x, y in places.astype(int)
        ]
        near = np.abs(shifts).max(axis=1) < 16
        affine = cv2.estimateAffinePartial2D(places[near], (places + np.float32(shifts))[near])[0]
        bands[index] = cv2.warpAffine(
            band, affine, (width, height), flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        )

spectra = np.stack(bands, axis=-1).reshape(-1, len(bands)) @ matrix
np.clip(spectra, 0, 1, out=spectra)
with h5py.File(result_path, "x") as result:
    result["reflectance"] = spectra.reshape(height, width, -1)
