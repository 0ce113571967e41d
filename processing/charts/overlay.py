"""A picture of where a chart was sampled."""

from collections.abc import Collection

import cv2
import numpy as np
from numpy.typing import NDArray

from ...spectra import Floats


def draw_overlay(rgb: NDArray[np.uint8], quads: Floats, excluded: Collection[int] = ()) -> NDArray[np.uint8]:
    """A copy with each sampled area outlined, the first patch ringed and excluded patches crossed out."""
    picture = np.array(rgb, order="C")
    width = max(round(float(np.linalg.norm(quads[0, 0] - quads[0, 1])) / 20), 1)
    angles = np.linspace(0, 2 * np.pi, 32)
    centre = quads[0].mean(axis=0)
    ring = centre + 1.4 * np.column_stack([np.cos(angles), np.sin(angles)]) @ (quads[0, :2] - centre)
    crosses = [line for i in excluded for line in (quads[i], quads[i, ::2], quads[i, 1::2])]
    layers = [(list(quads), (255, 255, 255)), ([ring], (255, 220, 0)), (crosses, (255, 60, 60))]
    for shapes, colour in layers:
        lines = [np.rint(shape * 16).astype(np.int32) for shape in shapes]
        # A dark edge keeps the line visible on a patch of its own colour.
        cv2.polylines(picture, lines, True, (0, 0, 0), width + 1, cv2.LINE_AA, shift=4)
        cv2.polylines(picture, lines, True, colour, width, cv2.LINE_AA, shift=4)
    return picture
