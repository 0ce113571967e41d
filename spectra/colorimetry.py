"""Colour from spectra. Every function takes any leading shape, with wavelength or channel last."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..base import InputError
from .datasets import cie_illuminant, colour_matching_functions, colour_science
from .grid import Floats, resampling_matrix, wavelength_grid
from .table import Spectra

Illuminant: TypeAlias = str | Spectra
"""The name of a CIE illuminant, or a measured lamp."""

_FINE_NM = wavelength_grid(360, 780, 1)
_NEEDED_NM = (420.0, 680.0)
_SRGB_STEPS = 16383
# IEC 61966-2-1.
_SRGB_TO_XYZ = np.array([[0.4124, 0.2126, 0.0193], [0.3576, 0.7152, 0.1192], [0.1805, 0.0722, 0.9505]])
# CIE 15: below the knee, CIELAB's cube root gives way to a straight line.
_KNEE = 6 / 29
_ROOTS_TO_LAB = np.array([[0, 500, 0], [116, -500, 200], [0, 0, -200.0]])


def xyz_weights(wavelengths_nm: Floats, illuminant: Illuminant = "D65", observer_deg: int = 2) -> Floats:
    """The (wavelengths, 3) matrix from reflectance to XYZ, with Y = 1 for a perfect white.

    The sum runs at 1 nm over a spline through the reflectance, held flat past its ends as CIE 15 advises.
    One path thus serves every grid, and a spiky lamp is not sampled coarsely.
    """
    if isinstance(illuminant, str):
        return _named_weights(tuple(wavelengths_nm), illuminant, observer_deg).copy()
    for name, grid in (("The spectra", wavelengths_nm), (illuminant.source, illuminant.wavelengths_nm)):
        if grid[0] > _NEEDED_NM[0] or grid[-1] < _NEEDED_NM[1]:
            raise InputError(
                f"{name}: {grid[0]:g}-{grid[-1]:g} nm is too narrow to give a colour. "
                f"Use data that covers at least {_NEEDED_NM[0]:g}-{_NEEDED_NM[1]:g} nm."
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
    if np.median(np.diff(grid)) < 2:
        return resampling_matrix(grid, _FINE_NM, hold_ends=True)
    from scipy.interpolate import CubicSpline

    return np.asarray(CubicSpline(grid, np.eye(len(grid)))(np.clip(_FINE_NM, grid[0], grid[-1])).T)


def xyz_to_lab(xyz: Floats, white_xyz: Floats) -> Floats:
    """CIELAB, never clipped: L* passes 100 for a metallic near the specular angle."""
    # Written out, since colour-science's would follow its process-wide scale and take a second to import.
    relative = np.divide(xyz, white_xyz, dtype=float)
    roots = np.where(relative > _KNEE**3, np.cbrt(relative), relative / (3 * _KNEE**2) + 4 / 29)
    return np.asarray(roots @ _ROOTS_TO_LAB - [16, 0, 0])


def lab_to_xyz(lab: Floats, white_xyz: Floats) -> Floats:
    roots = np.add(lab, [16, 0, 0]) @ np.linalg.inv(_ROOTS_TO_LAB)
    return np.asarray(np.where(roots > _KNEE, roots**3, 3 * _KNEE**2 * (roots - 4 / 29)) * white_xyz)


def lab_to_linear_srgb(lab: Floats) -> Floats:
    """For display: the colour's own white becomes the screen's."""
    return np.asarray(lab_to_xyz(lab, _SRGB_TO_XYZ.sum(axis=0)) @ np.linalg.inv(_SRGB_TO_XYZ))


def lab_to_lch(lab: Floats) -> Floats:
    """Lightness, chroma, and hue angle in degrees."""
    lightness, red, yellow = np.moveaxis(lab, -1, 0)
    return np.stack([lightness, np.hypot(red, yellow), np.degrees(np.arctan2(yellow, red)) % 360], axis=-1)


def to_lab(
    reflectance: Floats, wavelengths_nm: Floats, illuminant: Illuminant = "D65", observer_deg: int = 2
) -> Floats:
    weights = xyz_weights(wavelengths_nm, illuminant, observer_deg)
    return xyz_to_lab(reflectance @ weights, weights.sum(axis=0))


def delta_e76(reference_lab: Floats, lab: Floats) -> Floats:
    return np.asarray(np.linalg.norm(lab - reference_lab, axis=-1))


def delta_e94(reference_lab: Floats, lab: Floats) -> Floats:
    """Asymmetric: the measured colour comes first."""
    return np.asarray(colour_science().difference.delta_E_CIE1994(*_on_its_scale(reference_lab, lab)))


def delta_e2000(reference_lab: Floats, lab: Floats, *, weigh_lightness: bool = True) -> Floats:
    """CIEDE2000. Metamorfoze grades by the variant with SL = 1, which is `weigh_lightness=False`."""
    attributes = colour_science().difference.delta_e.intermediate_attributes_CIE2000
    parts = attributes(*_on_its_scale(reference_lab, lab))
    lightness = parts.delta_L_p / (parts.S_L if weigh_lightness else 1)
    chroma, hue = parts.delta_C_p / parts.S_C, parts.delta_H_p / parts.S_H
    return np.asarray(np.sqrt(lightness**2 + chroma**2 + hue**2 + parts.R_T * chroma * hue))


def delta_e_cmc(reference_lab: Floats, lab: Floats, lightness: float = 2, chroma: float = 1) -> Floats:
    """CMC(l:c). Asymmetric: the standard comes first."""
    formula = colour_science().difference.delta_E_CMC
    return np.asarray(formula(*_on_its_scale(reference_lab, lab), lightness, chroma))


def delta_e99(reference_lab: Floats, lab: Floats) -> Floats:
    """The distance in DIN99."""
    return np.asarray(colour_science().difference.delta_E_DIN99(*_on_its_scale(reference_lab, lab)))


def _on_its_scale(*labs: Floats) -> list[Floats]:
    """L*a*b* as colour-science expects it just now: any program in this process may have set its scale."""
    colour = colour_science()
    if colour.utilities.as_float_array(0).itemsize < 4:
        raise InputError(
            "colour-science is set to half precision, which is too coarse for colour differences. "
            "Call colour.utilities.set_default_float_dtype(numpy.float64) first."
        )
    return [np.divide(lab, 100) if colour.get_domain_range_scale() == "1" else lab for lab in labs]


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


def rmse(reference: Floats, estimate: Floats) -> Floats:
    """Root-mean-square difference of each spectrum."""
    return np.asarray(np.sqrt(np.mean((estimate - reference) ** 2, axis=-1)))


def rgb_weights(
    wavelengths_nm: Floats, illuminant: Illuminant = "D65", space: str = "sRGB", observer_deg: int = 2
) -> Floats:
    """The (wavelengths, 3) matrix from reflectance to linear RGB, adapted to the lamp (Bradford)."""
    colour = colour_science()
    weights = xyz_weights(wavelengths_nm, illuminant, observer_deg)
    white_xy = colour.XYZ_to_xy(weights.sum(axis=0))
    return np.asarray(colour.XYZ_to_RGB(weights, colour.RGB_COLOURSPACES[space], white_xy, "Bradford"))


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
