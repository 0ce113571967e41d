"""What a competent user would write for raws or TIFF bands, with rawpy, OpenCV and NumPy, in float32.

Usage: python baseline_cameras.py frames.csv result.h5 [LINEAR, in place of rawpy's default demosaicing]
It flat-fields, aligns and applies a second-order regression. Its coefficients are arbitrary, since only the time is
measured. It checks no checksum, masks nothing and gives no uncertainty.
"""

import csv
import sys
from pathlib import Path

import cv2
import h5py
import numpy as np
import rawpy

listing, result_path = map(Path, sys.argv[1:3])
demosaicing = rawpy.DemosaicAlgorithm[sys.argv[3]] if sys.argv[3:] else None
files = {(row["role"], row["band"]): listing.parent / row["file"] for row in csv.DictReader(listing.open())}
dark = cv2.imread(files["dark", ""], cv2.IMREAD_UNCHANGED).astype(np.float32) if ("dark", "") in files else 0


def read(path):
    if path.suffix == ".tif":
        return (cv2.imread(path, cv2.IMREAD_UNCHANGED) - dark)[..., None]
    linear = {"gamma": (1, 1), "no_auto_bright": True, "output_bps": 16, "user_wb": [1, 1, 1, 1]}
    with rawpy.imread(str(path)) as raw:
        return raw.postprocess(
            output_color=rawpy.ColorSpace.raw, demosaic_algorithm=demosaicing, **linear
        ).astype("f4")


def edges(shot, x, y):
    window = shot[y - 128 : y + 128, x - 128 : x + 128].mean(axis=-1)
    return np.sqrt(cv2.magnitude(cv2.Sobel(window, -1, 1, 0), cv2.Sobel(window, -1, 0, 1)))


shots = []
for band in (band for role, band in files if role == "object"):
    shot, flat = read(files["object", band]), read(files["white", band])
    shot /= cv2.GaussianBlur(flat, (0, 0), 4).reshape(shot.shape)
    if shots:
        height, width = shot.shape[:2]
        places = np.array([(width * x // 10, height * y // 8) for x in (1, 3, 5, 7, 9) for y in (1, 3, 5, 7)])
        shifts = [cv2.phaseCorrelate(edges(shots[0], *place), edges(shot, *place))[0] for place in places]
        affine = cv2.estimateAffine2D(np.float32(places), np.float32(places + shifts))[0]
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        shot = cv2.warpAffine(shot, affine, (width, height), flags=flags).reshape(shot.shape)
    shots.append(shot)

bands = np.concatenate(shots, axis=-1)
# Squares and, where there are few enough bands for a chart to fit them, products too.
first, second = np.triu_indices(bands.shape[-1]) if bands.shape[-1] <= 6 else [np.arange(bands.shape[-1])] * 2
weights = np.full((bands.shape[-1] + len(first), 31), 0.03, np.float32)
with h5py.File(result_path, "x") as result:
    cube = result.create_dataset("reflectance", (*bands.shape[:2], 31), "f4")
    for top in range(0, len(bands), 256):
        block = bands[top : top + 256]
        terms = np.concatenate([block, block[..., first] * block[..., second]], axis=-1)
        cube[top : top + 256] = np.clip(terms @ weights + 0.01, 0, 1)
