"""Two results of one object laid over each other, and their difference window by window.

Most of an estimate's error lies in fine spectral detail that no band sees. The pictures are therefore compared
in the camera's own bands, where both are sure.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ....base import InputError
from ....estimation.kernels import cosine_basis
from ....spectra import Floats, delta_e2000
from ....spectra.colorimetry import COLOUR_RANGE_NM, has_colour, xyz_to_lab, xyz_weights
from ....spectra.grid import describe_grid, resampling_matrix
from ....storage import ImageResult
from ..channels import bands_within
from .registration import register

HALO_PX = 6
"""How far a window's edge affects the difference inside it."""

# Cosines over the wavelengths. This many hold any difference between paints.
_TERMS = 14
_BLUR_PX = 1.0
# Bands are compared as square roots, in which noise is the same at every brightness.
_DARK = 0.01
# A cube's stated uncertainty is its noise alone, but no two captures are lit alike to better than about 2 %.
_LEAST_UNCERTAINTY = 0.007
# What may remain at any edge: a shift, and a difference in focus, as the sigma of a blur.
_LEAST_SHIFT_PX, _DEFOCUS_PX = 0.12, 0.8
# The corners are misregistered by several times as much as the median patch.
_WORST_PER_MEDIAN = 5


class WindowDifference(NamedTuple):
    """Both results in one window, slightly smoothed. The first four are in the square root of a band."""

    bands: Floats
    """The later picture less the earlier one."""
    colours: Floats
    """The earlier picture."""
    edges: Floats
    """How much a small shift or blur could change each band."""
    uncertainty: Floats
    terms: tuple[Floats, Floats]
    """Each picture's spectra, as the weights of a few cosines."""
    mask: NDArray[np.uint8]


class ResultPair:
    """Two results on the wavelengths that they share, the second laid over the first."""

    def __init__(self, before: ImageResult, after: ImageResult) -> None:
        self._before, self._after = before, after
        grid, other_nm = before.wavelengths_nm, after.wavelengths_nm
        shared_nm = grid[(grid >= other_nm[0]) & (grid <= other_nm[-1])]
        if len(shared_nm) < 2 or not has_colour(shared_nm):
            raise InputError(
                f"{before.path} has {describe_grid(grid)} and {after.path} has {describe_grid(other_nm)}. "
                f"Give results that both cover at least {COLOUR_RANGE_NM[0]:g}-{COLOUR_RANGE_NM[1]:g} nm."
            )
        self._count = len(shared_nm)
        cosines = cosine_basis(self._count)[:, :_TERMS]
        self._weights = [resampling_matrix(nm, shared_nm) @ cosines for nm in (grid, other_nm)]
        systems = [bands_within(each, shared_nm[0], shared_nm[-1])[1] for each in (before, after)]
        # The camera with fewer bands limits what can be compared.
        system, nm = min(zip(systems, (grid, other_nm), strict=True), key=lambda each: each[0].shape[1])
        bands = resampling_matrix(shared_nm, nm, hold_ends=True) @ system
        to_xyz = xyz_weights(shared_nm, "D50")
        self._to_bands = (bands.T @ cosines).astype(np.float32)
        self._to_xyz = (to_xyz.T @ cosines).astype(np.float32)
        self._white_xyz = to_xyz.sum(axis=0)
        first, second = (weights[:, :1] / np.sqrt(self._count) for weights in self._weights)
        self.overlay = register(before, after, (first, second))

    def difference(self, rows: slice, columns: slice) -> WindowDifference:
        first = np.nan_to_num(self._before.reflectance.project(rows, self._weights[0], columns), copy=False)
        second, other_uncertainty, mask = self.overlay.resample(self._after, self._weights[1], rows, columns)
        mask |= self._before.mask[rows, columns]
        # Where the later picture is the coarser, the earlier one is blurred to match.
        coarser_px = 0.6 / min(self.overlay.scale, 1)
        for planes, blur_px in ((first, np.sqrt(_BLUR_PX**2 + coarser_px**2 - 0.2)), (second, _BLUR_PX)):
            for plane in planes:
                cv2.GaussianBlur(plane, (0, 0), blur_px, plane)
        colours, later = (
            np.sqrt(np.abs(np.tensordot(self._to_bands, each, 1)) + _DARK) for each in (first, second)
        )
        shift_px = _LEAST_SHIFT_PX + _WORST_PER_MEDIAN * (self.overlay.residual_px or 0)
        edges = np.array([_edge_allowance(plane, shift_px) for plane in colours])
        uncertainty = np.hypot(self._before.uncertainty[rows, columns], other_uncertainty) / (
            2 * colours.mean(axis=0)
        )
        # The blur has spread masked values this far.
        mask = np.where(mask > 0, mask, cv2.dilate(mask, np.ones((5, 5))))
        return WindowDifference(
            later - colours, colours, edges, np.fmax(uncertainty, _LEAST_UNCERTAINTY), (first, second), mask
        )

    def rmse(self, difference: WindowDifference) -> Floats:
        return np.asarray(np.linalg.norm(np.subtract(*difference.terms), axis=0) / np.sqrt(self._count))

    def delta_e(self, difference: WindowDifference) -> Floats:
        xyz = (np.moveaxis(np.tensordot(self._to_xyz, terms, 1), 0, -1) for terms in difference.terms)
        return delta_e2000(*(xyz_to_lab(each, self._white_xyz).astype(np.float32) for each in xyz))


def _edge_allowance(plane: Floats, shift_px: float) -> Floats:
    """How much a small shift and a little blur could change each pixel: by its slope, and by its curvature."""
    near = np.ones((3, 3))
    slope = cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, near) / 2
    curvature = cv2.dilate(np.abs(cv2.Laplacian(plane, -1)), near)
    return np.asarray(shift_px * slope + _DEFOCUS_PX**2 / 2 * curvature)
