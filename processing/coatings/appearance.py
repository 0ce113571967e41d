"""A picture of a finish on a curved surface, drawn from its angle data."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats, Geometry
from ...spectra.colorimetry import encode_srgb, lab_to_linear_srgb
from ...spectra.geometry import sweeps
from .travel import ColourTravel

# The lamp is this far above the line of sight, so that one ball shows the highlight, the face and the flop.
_LAMP_DEG = 60.0
_BACKGROUND = 0.18


def draw_finishes(finishes: Sequence[tuple[ColourTravel, int]], size_px: int = 320) -> NDArray[np.uint8]:
    """sRGB (y, x, 3) of a ball under one lamp, cut into upright slices: one for each (travel, row), from the left.

    Each point takes the colour at its angle from specular, between the measured incidences. Sparkle and the
    clear coat's mirror image are not drawn. All the slices share one exposure.
    """
    across = np.linspace(-1.04, 1.04, size_px)
    x, y = np.meshgrid(across, -across)
    normal = np.stack([x, y, np.sqrt(np.maximum(1 - x**2 - y**2, 0))], axis=-1)
    normal /= np.linalg.norm(normal, axis=-1, keepdims=True)
    lamp = np.array([0, np.sin(np.radians(_LAMP_DEG)), np.cos(np.radians(_LAMP_DEG))])
    lit = np.maximum(normal @ lamp, 0)
    mirrored = 2 * lit[..., None] * normal - lamp
    aspecular_deg = np.degrees(np.arccos(np.clip(mirrored[..., 2], -1, 1)))
    # 1 below the highlight, where the view lies from specular towards the normal, and 0 above it.
    from_highlight = normal - [0, np.sin(np.radians(_LAMP_DEG / 2)), np.cos(np.radians(_LAMP_DEG / 2))]
    inwards = (
        1
        - from_highlight[..., 1:2] / (np.linalg.norm(from_highlight[..., :2], axis=-1, keepdims=True) + 1e-9)
    ) / 2

    linear = np.zeros(normal.shape)
    incidence_deg = np.degrees(np.arccos(np.minimum(lit, 1)))
    for columns, (travel, row) in zip(
        np.array_split(np.arange(size_px), len(finishes)), finishes, strict=True
    ):
        usable = np.flatnonzero(travel.faults[row] == 0)
        known = [travel.geometries[column] for column in usable], travel.lab[row, usable]
        near, far = (
            _colours(*known, incidence_deg[:, columns], side * aspecular_deg[:, columns]) for side in (1, -1)
        )
        linear[:, columns] = lab_to_linear_srgb(far + inwards[:, columns] * (near - far))
    linear *= lit[..., None]
    linear /= max(linear.max(), 1)
    cover = np.clip((1 - np.hypot(x, y)) * size_px / 2, 0, 1)[..., None]
    return encode_srgb(cover * linear + (1 - cover) * _BACKGROUND)


def _colours(
    geometries: Sequence[Geometry], lab: Floats, incidence_deg: Floats, aspecular_deg: Floats
) -> Floats:
    """Straight lines along each sweep and between the sweeps, held flat beyond them."""
    by_incidence = sweeps(geometries)
    colours = np.zeros((*aspecular_deg.shape, 3))
    for share, sweep in zip(np.eye(len(by_incidence)), by_incidence.values(), strict=True):
        known_deg = [geometries[index].aspecular_deg for index in sweep[::-1]]
        # A sweep with no angle beyond the specular direction is taken to be the same on that side.
        wanted_deg = aspecular_deg if known_deg[0] < 0 else np.abs(aspecular_deg)
        along = np.stack([np.interp(wanted_deg, known_deg, each) for each in lab[sweep[::-1]].T], axis=-1)
        colours += np.interp(incidence_deg, list(by_incidence), share)[..., None] * along
    return colours
