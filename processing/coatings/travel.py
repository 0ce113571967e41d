"""How a coating's colour changes with the viewing angle."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...estimation.angles import locate_angles
from ...spectra import Floats, Illuminant, encode_srgb, rgb_weights, specular_deg, to_lab
from ...storage import Mask
from .signals import Masks
from .sources import AngleSource, open_angles, usable_values

FLOP_ASPECULAR_DEG = np.array([15.0, 45.0, 110.0])


@dataclass(frozen=True, eq=False)
class ColourTravel:
    """Each array is (sample, angle, …). `lab` is NaN where there are `faults`, unless merely unfamiliar.

    `srgb` is for display, under D65. `mean_reflectance` is the mean over wavelengths.
    `lightness_uncertainty` is that of a predicted L*.
    `flop_index` has one value a sample, NaN if unknown; `flop_measured` is false if it rests on a prediction.
    """

    names: tuple[str, ...]
    view_deg: Floats
    incidence_deg: float
    lab: Floats
    srgb: NDArray[np.uint8]
    mean_reflectance: Floats
    measured: NDArray[np.bool_]
    faults: Masks
    lightness_uncertainty: Floats
    flop_index: Floats
    flop_measured: NDArray[np.bool_]

    @property
    def lch(self) -> Floats:
        return lab_to_lch(self.lab)


def colour_travel(source: AngleSource, illuminant: Illuminant = "D65", observer_deg: int = 2) -> ColourTravel:
    result = open_angles(source)
    values, faults = usable_values(result)
    values[faults & ~np.uint8(Mask.UNFAMILIAR) > 0] = np.nan
    lab = to_lab(values, result.wavelengths_nm, illuminant, observer_deg)
    uncertainty = np.zeros(faults.shape)
    if result.uncertainty is not None:
        brighter = to_lab(values + result.uncertainty, result.wavelengths_nm, illuminant, observer_deg)
        uncertainty = brighter[..., 0] - lab[..., 0]
    columns = locate_angles(specular_deg(result.incidence_deg) - FLOP_ASPECULAR_DEG, result.view_deg)
    return ColourTravel(
        names=result.names,
        view_deg=result.view_deg,
        incidence_deg=result.incidence_deg,
        lab=lab,
        srgb=display_colours(values, result.wavelengths_nm),
        mean_reflectance=values.mean(axis=2),
        measured=result.measured,
        faults=faults,
        lightness_uncertainty=uncertainty,
        flop_index=flop_index(
            *np.where((columns >= 0) & (faults[:, columns] == 0), lab[:, columns, 0], np.nan).T
        ),
        flop_measured=np.asarray(result.measured[:, columns].all(axis=1)),
    )


def flop_index(near: ArrayLike, face: ArrayLike, far: ArrayLike) -> Floats:
    """From L* at 15°, 45° and 110° from specular. A panel that is no lighter at 15° than at 110° has none."""
    drop = np.maximum(np.subtract(near, far), 0)
    return np.asarray(2.69 * drop**1.11 / np.where(np.greater(face, 0), face, np.nan) ** 0.86)


def lab_to_lch(lab: Floats) -> Floats:
    lightness, red, yellow = np.moveaxis(lab, -1, 0)
    return np.stack([lightness, np.hypot(red, yellow), np.degrees(np.arctan2(yellow, red)) % 360], axis=-1)


def display_colours(reflectance: Floats, wavelengths_nm: Floats) -> NDArray[np.uint8]:
    """sRGB. A highlight brighter than the screen's white is dimmed whole, so that it keeps its hue."""
    linear = reflectance @ rgb_weights(wavelengths_nm)
    return encode_srgb(linear / np.maximum(linear.max(axis=-1, keepdims=True), 1))
