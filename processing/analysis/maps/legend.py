"""A colour for each paint on a map: its own, unless that would be mistaken for another's."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from ....estimation.pigments import Palette
from ....estimation.reflectance.training import VISIBLE_NM
from ....spectra import mix_paints, resample
from ....spectra.colorimetry import encode_srgb, rgb_weights

_NO_PAINT_SRGB, _MASKED_SRGB = (255, 0, 255), (138, 138, 138)
# Dark masstones all look black, so each is shown with enough white to reach this in one channel.
_LEAST_LINEAR = 0.12
# In 8-bit sRGB.
_LEAST_APART = 48


def legend_colours(palette: Palette) -> NDArray[np.uint8]:
    """(paints + 1, 3) sRGB. The last is for "none of these"."""
    shares = np.geomspace(1, 0.003, 24)[:, None]
    to_rgb = rgb_weights(VISIBLE_NM)
    spare = np.array(list(product(range(15, 256, 24), repeat=3)))
    taken = [np.array(_MASKED_SRGB), np.array(_NO_PAINT_SRGB)]
    for masstone in resample(palette.masstones, palette.wavelengths_nm, VISIBLE_NM, hold_ends=True):
        pair = np.array([masstone, np.full(len(masstone), 0.9)])
        linear = mix_paints(pair, np.hstack([shares, 1 - shares])) @ to_rgb
        natural = encode_srgb(linear[np.argmax(linear.max(axis=1) >= _LEAST_LINEAR)]).astype(int)
        choices = np.vstack([natural, spare])
        is_clear = np.linalg.norm(choices[:, None] - taken, axis=2).min(axis=1) >= _LEAST_APART
        taken.append(choices[np.where(is_clear, np.linalg.norm(choices - natural, axis=1), np.inf).argmin()])
    return np.array([*taken[2:], _NO_PAINT_SRGB], np.uint8)
