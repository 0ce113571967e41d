"""Colour from spectra. Every function takes any leading shape, with wavelength or channel last."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..base import InputError
from .datasets import cie_illuminant, colour_matching_functions, rgb_space
from .differences import delta_e76
from .grid import Floats, resampling_matrix, spline_matrix, wavelength_grid
from .table import Spectra

Illuminant: TypeAlias = str | Spectra
"""The name of a CIE illuminant, or a measured lamp."""

COLOUR_RANGE_NM = (420.0, 680.0)
"""A spectrum that does not cover these wavelengths has no colour."""
SRGB_TO_XYZ = np.array([[0.4124, 0.2126, 0.0193], [0.3576, 0.7152, 0.1192], [0.1805, 0.0722, 0.9505]])
"""IEC 61966-2-1, for linear sRGB on the left."""
LAB_KNEE = 6 / 29
"""CIE 15: below it, CIELAB's cube root gives way to a straight line."""
ROOTS_TO_LAB = np.array([[0, 500, 0], [116, -500, 200], [0, 0, -200.0]])

_FINE_NM = wavelength_grid(360, 780, 1)
_SRGB_STEPS = 16383
_XYZ_TO_BRADFORD = np.array([[0.8951, -0.7502, 0.0389], [0.2664, 1.7135, -0.0685], [-0.1614, 0.0367, 1.0296]])


def has_colour(wavelengths_nm: Floats) -> bool:
    return bool(wavelengths_nm[0] <= COLOUR_RANGE_NM[0] and wavelengths_nm[-1] >= COLOUR_RANGE_NM[1])


def lamp_name(illuminant: Illuminant) -> str:
    return illuminant if isinstance(illuminant, str) else illuminant.names[0]


def xyz_weights(wavelengths_nm: Floats, illuminant: Illuminant = "D65", observer_deg: int = 2) -> Floats:
    """The (wavelengths, 3) matrix from reflectance to XYZ, with Y = 1 for a perfect white.

    The sum runs at 1 nm over a spline through the reflectance, held flat past its ends as CIE 15 advises.
    One path thus serves every grid, and a spiky lamp is not sampled coarsely.
    """
    if isinstance(illuminant, str):
        return _named_weights(tuple(wavelengths_nm), illuminant, observer_deg).copy()
    for name, grid in (("The spectra", wavelengths_nm), (illuminant.source, illuminant.wavelengths_nm)):
        if not has_colour(grid):
            raise InputError(
                f"{name}: {grid[0]:g}-{grid[-1]:g} nm is too narrow to give a colour. "
                f"Use data that covers at least {COLOUR_RANGE_NM[0]:g}-{COLOUR_RANGE_NM[1]:g} nm."
            )
    power = illuminant.resampled(_FINE_NM, hold_ends=True).values[0]
    observer = colour_matching_functions(observer_deg).values[:, : len(_FINE_NM)]
    fine = (observer * power).T
    if not fine[:, 1].sum() > 0:
        raise InputError(f"{illuminant.source} gives no visible light, or has gaps. Check the lamp's values.")
    weights: Floats = _to_one_nm(tuple(wavelengths_nm)) @ fine / fine[:, 1].sum()
    return weights


@lru_cache(maxsize=64)
def _named_weights(wavelengths_nm: tuple[float, ...], name: str, observer_deg: int) -> Floats:
    return xyz_weights(np.array(wavelengths_nm), cie_illuminant(name), observer_deg)


@cache
def _to_one_nm(wavelengths_nm: tuple[float, ...]) -> Floats:
    grid = np.array(wavelengths_nm, dtype=float)
    if len(grid) < 4 or np.median(np.diff(grid)) < 2:
        return resampling_matrix(grid, _FINE_NM, hold_ends=True)
    return spline_matrix(grid, np.clip(_FINE_NM, grid[0], grid[-1]))


def xyz_to_lab(xyz: Floats, white_xyz: Floats) -> Floats:
    """CIELAB, never clipped: L* passes 100 for a metallic near the specular angle."""
    relative = np.divide(xyz, white_xyz, dtype=float)
    roots = np.where(relative > LAB_KNEE**3, np.cbrt(relative), relative / (3 * LAB_KNEE**2) + 4 / 29)
    return np.asarray(roots @ ROOTS_TO_LAB - [16, 0, 0])


def lab_to_xyz(lab: Floats, white_xyz: Floats) -> Floats:
    roots = np.add(lab, [16, 0, 0]) @ np.linalg.inv(ROOTS_TO_LAB)
    return np.asarray(np.where(roots > LAB_KNEE, roots**3, 3 * LAB_KNEE**2 * (roots - 4 / 29)) * white_xyz)


def lab_to_linear_srgb(lab: Floats) -> Floats:
    """For display: the colour's own white becomes the screen's."""
    return np.asarray(lab_to_xyz(lab, SRGB_TO_XYZ.sum(axis=0)) @ np.linalg.inv(SRGB_TO_XYZ))


def lab_to_lch(lab: Floats) -> Floats:
    """Lightness, chroma, and hue angle in degrees."""
    lightness, red, yellow = np.moveaxis(lab, -1, 0)
    return np.stack([lightness, np.hypot(red, yellow), np.degrees(np.arctan2(yellow, red)) % 360], axis=-1)


def to_lab(
    reflectance: Floats, wavelengths_nm: Floats, illuminant: Illuminant = "D65", observer_deg: int = 2
) -> Floats:
    weights = xyz_weights(wavelengths_nm, illuminant, observer_deg)
    return xyz_to_lab(reflectance @ weights, weights.sum(axis=0))


def metamerism_index(
    reference_pair: Sequence[Floats],
    test_pair: Sequence[Floats],
    correction: Literal["additive", "multiplicative"] = "additive",
) -> Floats:
    """ΔE*ab under a test illuminant, corrected for the mismatch under the reference one (ISO 18314-4).

    Each pair is the L*a*b* of (standard, sample): under the reference illuminant, and under the test one.
    """
    if correction == "additive":
        return delta_e76(reference_pair[1] - reference_pair[0], test_pair[1] - test_pair[0])
    white = np.ones(3)
    standard, sample, tested = (lab_to_xyz(lab, white) for lab in (*reference_pair, test_pair[1]))
    return delta_e76(test_pair[0], xyz_to_lab(tested * standard / np.maximum(sample, 1e-9), white))


def rgb_weights(
    wavelengths_nm: Floats, illuminant: Illuminant = "D65", space: str = "sRGB", observer_deg: int = 2
) -> Floats:
    """The (wavelengths, 3) matrix from reflectance to linear RGB, adapted to the lamp (Bradford)."""
    xyz_to_rgb, white_xyz = rgb_space(space)
    cones = xyz_weights(wavelengths_nm, illuminant, observer_deg) @ _XYZ_TO_BRADFORD
    adapted = cones * (white_xyz @ _XYZ_TO_BRADFORD) / cones.sum(axis=0)
    return np.asarray(adapted @ np.linalg.inv(_XYZ_TO_BRADFORD) @ xyz_to_rgb)


def encode_srgb(linear_rgb: Floats) -> NDArray[np.uint8]:
    """Linear sRGB to 8-bit values, clipped to the gamut; NaN becomes black."""
    steps = linear_rgb * np.float32(_SRGB_STEPS)
    steps += 0.5
    np.fmax(steps, 0, out=steps)
    np.fmin(steps, _SRGB_STEPS, out=steps)
    encoded: NDArray[np.uint8] = _srgb_table().take(steps.astype(np.intp), mode="clip")
    return encoded


@cache
def _srgb_table() -> NDArray[np.uint8]:
    # IEC 61966-2-1, as a table: a look-up is many times quicker than a power for each pixel.
    linear = np.linspace(0, 1, _SRGB_STEPS + 1)
    encoded = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * encoded), np.uint8)
