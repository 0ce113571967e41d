"""How a coating's colour changes with the viewing angle."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...base import InputError
from ...spectra import Floats, Geometry, Illuminant
from ...spectra.colorimetry import encode_srgb, lab_to_linear_srgb, lamp_name, xyz_to_lab, xyz_weights
from ...spectra.datasets import cie_illuminant
from ...spectra.geometry import locate_geometries, standard_geometries
from ...storage import AngleResult, Origin
from .filling import with_interpolated
from .signals import Masks
from .sources import AngleSource, are_spoilt, open_angles, require_colour, usable_values


@dataclass(frozen=True, eq=False)
class ColourTravel:
    """Each array is (sample, angle, …). `lab` is NaN where there are `faults`, unless merely unfamiliar.

    `flop_index` has one value a sample, NaN if unknown, and `flop_origin` says whether it was measured.
    `conditions` names the illuminant and the observer.
    """

    names: tuple[str, ...]
    geometries: tuple[Geometry, ...]
    lab: Floats
    origin: Masks
    faults: Masks
    flop_index: Floats
    flop_origin: Masks
    conditions: str

    @property
    def view_deg(self) -> Floats:
        return np.array([each.view_deg for each in self.geometries])

    @property
    def measured(self) -> NDArray[np.bool_]:
        return np.asarray(self.origin == Origin.MEASURED)

    @cached_property
    def srgb(self) -> NDArray[np.uint8]:
        return display_colours(self.lab)


def colour_travel(
    source: AngleSource, illuminant: Illuminant | None = None, observer_deg: int | None = None
) -> ColourTravel:
    """By default under D65 and for the 2° observer; a table of L*a*b* has its own."""
    result = open_angles(source)
    illuminant = illuminant or result.record.illuminant or "D65"
    observer_deg = observer_deg or result.record.observer_deg or 2

    def colours(part: AngleResult) -> tuple[Floats, Masks]:
        values, faults = usable_values(part)
        return np.where(
            are_spoilt(faults)[..., None], np.nan, lab_of(part, values, illuminant, observer_deg)
        ), faults

    flop = np.full(len(result.names), np.nan)
    flop_origin = np.zeros(len(result.names), np.uint8)
    wanted = flop_geometries(result.geometries)
    filled = with_interpolated(result, wanted)
    if (columns := locate_geometries(wanted, filled.geometries)).min() >= 0:
        lab, faults = colours(filled.at(columns))
        flop = flop_index(*np.where(faults == 0, lab[..., 0], np.nan).T)
        flop_origin = filled.origin[:, columns].max(axis=1)
    lab, faults = colours(result)
    conditions = f"{lamp_name(illuminant)}, {observer_deg}° observer"
    return ColourTravel(
        result.names, result.geometries, lab, result.origin, faults, flop, flop_origin, conditions
    )


def lab_of(result: AngleResult, values: Floats, illuminant: Illuminant, observer_deg: int) -> Floats:
    """The colour of `values`, which are of the result's kind. A table of L*a*b* has only its own."""
    if not result.is_lab:
        require_colour(result, result.source)
        weights = xyz_weights(result.wavelengths_nm, illuminant, observer_deg)
        return xyz_to_lab(values @ weights.astype(values.dtype), weights.sum(axis=0))
    stated = result.record.illuminant
    stated_deg = result.record.observer_deg
    if not (stated and _same_lamp(stated, illuminant) and stated_deg == observer_deg):
        raise InputError(
            f"{result.source} holds only L*a*b* for {stated}, {stated_deg}°, so it "
            f"gives no colour for {lamp_name(illuminant)}, {observer_deg}°. Ask for its own, or import the spectra."
        )
    return np.asarray(values, float)


def flop_geometries(among: Sequence[Geometry]) -> tuple[Geometry, ...]:
    """15°, 45° and 110° from specular, at the incidence nearest the standard's 45°."""
    return standard_geometries(
        "ASTM", min((each.incidence_deg for each in among), key=lambda each: abs(each - 45))
    )


def flop_index(near: ArrayLike, face: ArrayLike, far: ArrayLike) -> Floats:
    """From L* at 15°, 45° and 110° from specular. A panel that is no lighter at 15° than at 110° has none."""
    drop = np.maximum(np.subtract(near, far), 0)
    return np.asarray(2.69 * drop**1.11 / np.where(np.greater(face, 0), face, np.nan) ** 0.86)


def display_colours(lab: Floats) -> NDArray[np.uint8]:
    """sRGB. A highlight brighter than the screen's white is dimmed whole, so that it keeps its hue."""
    linear = lab_to_linear_srgb(lab)
    return encode_srgb(linear / np.maximum(linear.max(axis=-1, keepdims=True), 1))


def _same_lamp(name: str, illuminant: Illuminant) -> bool:
    """Also under two names, such as TL84 and F11."""
    if not isinstance(illuminant, str):
        return False
    return name == illuminant or np.array_equal(
        cie_illuminant(name).values, cie_illuminant(illuminant).values
    )
