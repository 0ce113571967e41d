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


def edges(band, x, y):
    """Gradients, because contrast reverses between bands; in a few windows, for speed."""
    window = band[y - 128 : y + 128, x - 128 : x + 128]
    return np.sqrt(cv2.magnitude(cv2.Sobel(window, -1, 1, 0), cv2.Sobel(window, -1, 0, 1)))


places = np.array([(width * x // 10, height * y // 8) for x in (1, 3, 5, 7, 9) for y in (1, 3, 5, 7)])
templates, taper = (
    [edges(bands[reference], *place) for place in places],
    cv2.createHanningWindow((256, 256), cv2.CV_64F),
)
for index, band in enumerate(bands):
    if index != reference:
        shifts = [
            cv2.phaseCorrelate(t.copy(), edges(band, *p), taper)[0]
            for t, p in zip(templates, places, strict=True)
        ]
        affine = cv2.estimateAffine2D(
            np.float32(places), np.float32(places + shifts), ransacReprojThreshold=1
        )[0]
        bands[index] = cv2.warpAffine(
            band, affine, (width, height), flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        )

spectra = regression.predict(np.stack(bands, axis=-1).reshape(-1, len(bands)))
np.clip(spectra, 0, 1, out=spectra)
with h5py.File(result_path, "x") as result:
    result["reflectance"] = spectra.reshape(height, width, -1).astype(np.float32)
