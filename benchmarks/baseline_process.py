"""What a competent user would write instead of `spectrarig process`: whole images in float64.

Usage: python baseline_process.py scan.h5 regression.pickle result.h5
It corrects, aligns and estimates. It checks no checksum, masks nothing and gives no uncertainty.
"""

import pickle
import sys
from pathlib import Path

import cv2
import h5py
import numpy as np

scan_path, model_path, result_path = sys.argv[1:]
regression, reference = pickle.loads(Path(model_path).read_bytes())

with h5py.File(scan_path) as scan:
    rows = scan["readings"][: scan["progress"][0]]
    tile_reflectance = scan["spectra/white/values"][0].mean()

    def mean_frame(wanted):
        return np.mean([scan["counts"][row] for row in np.flatnonzero(wanted)], axis=0)

    bands = []
    for band in dict.fromkeys(rows["band"][rows["role"] == b"object"]):
        in_band = rows["band"] == band
        dark = mean_frame((rows["role"] == b"dark") & (rows["exposure_s"] == rows["exposure_s"][in_band][0]))
        flat, white, painting = (
            mean_frame(in_band & (rows["role"] == role)) - dark for role in (b"flat", b"white", b"object")
        )
        flat = cv2.GaussianBlur(flat, (0, 0), 4)
        height, width = flat.shape
        tile = np.s_[2 * height // 5 : 3 * height // 5, 2 * width // 5 : 3 * width // 5]
        bands.append(painting / flat * (tile_reflectance / np.median(white[tile] / flat[tile])))


def edges(band):
    """At a quarter of the size, for speed; as gradients, because contrast reverses between bands."""
    small = cv2.resize(band, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA).astype(np.float32)
    return cv2.magnitude(cv2.Sobel(small, -1, 1, 0), cv2.Sobel(small, -1, 0, 1))


template = edges(bands[reference])
for index, band in enumerate(bands):
    if index != reference:
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-4)
        affine = cv2.findTransformECC(
            template, edges(band), np.eye(2, 3, dtype=np.float32), cv2.MOTION_AFFINE, stop
        )[1]
        affine[:, 2] = 4 * affine[:, 2] + 1.5 - affine[:, :2] @ (1.5, 1.5)
        bands[index] = cv2.warpAffine(
            band, affine, (width, height), flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        )

spectra = regression.predict(np.stack(bands, axis=-1).reshape(-1, len(bands)))
np.clip(spectra, 0, 1, out=spectra)
with h5py.File(result_path, "x") as result:
    result["reflectance"] = spectra.reshape(height, width, -1).astype(np.float32)
