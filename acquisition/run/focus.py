"""How sharp a frame is, and finding the focus at which each setup is sharpest."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ...instruments import InstrumentError
from ...storage import Position, Reading
from ...storage.scan.readings import Step
from ..config.session import Session
from ..connect import OpenRig
from .exposure import Metered

_FIRST_PLANES = 9
_MAX_HALVINGS = 10
_NEAR_THE_TOP = 0.9
"""Where both neighbours are this sharp, a parabola through the three fits the peak."""
_LEAST_CONTRAST = 1.15
"""Between the sharpest plane and the softest. Noise alone gives less."""
_CENTRE_PX = 1024


def sharpness(frame: NDArray[Any], *, is_mosaic: bool = False) -> float:
    """A frame's RMS gradient, in percent of its mean a pixel: highest at best focus, whatever the exposure."""
    grey = frame.astype(np.float32)
    if is_mosaic:
        # Any 2 × 2 sites hold the same colours.
        grey = np.asarray(cv2.blur(grey, (2, 2)), np.float32)[1:, 1:]
    # The median removes hot pixels and the blur most of the noise. Both are sharp however the lens is set.
    smooth = cv2.GaussianBlur(cv2.medianBlur(grey, 3), (0, 0), 0.8)
    energy = sum(np.mean(cv2.Sobel(smooth, -1, x, 1 - x, scale=1 / 8) ** 2) for x in (0, 1))
    return 100 * math.sqrt(energy) / max(float(smooth.mean()), 1)


def find_peak(measure: Callable[[float], float], low: float, high: float) -> float | None:
    """Where `measure` is highest between `low` and `high`: by a sweep, then by halving the step.

    None if it has no peak there.
    """
    places, step = np.linspace(low, high, _FIRST_PLANES, retstep=True)
    figures = {float(place): measure(float(place)) for place in places}
    for _ in range(_MAX_HALVINGS):
        ordered = sorted(figures)
        top = ordered.index(max(ordered, key=figures.__getitem__))
        around = ordered[max(top - 1, 0) : top + 2]
        heights = [figures[place] for place in around]
        has_contrast = max(heights) > _LEAST_CONTRAST * min(figures.values())
        if len(around) == 3 and has_contrast and min(heights) > _NEAR_THE_TOP * max(heights):
            curve, slope, _ = np.polyfit(np.subtract(around, around[1]), heights, 2)
            return float(around[1] - slope / (2 * curve)) if curve < 0 else around[1]
        step /= 2
        for place in (ordered[top] - step, ordered[top] + step):
            if low < place < high:
                figures[float(place)] = measure(float(place))
    return ordered[top] if len(around) == 3 and has_contrast else None


class Autofocus:
    """Each setup's focus: the rig's figure, or the one in the scan so far, or else one found on a target."""

    def __init__(
        self,
        session: Session,
        rig: OpenRig,
        taken: Sequence[Reading],
        look: Callable[[Step, float | None], Metered],
        warn: Callable[[str], None],
    ) -> None:
        self._setups, self._rig, self._look, self._warn = session.setups, rig, look, warn
        self._focus_mm = {name: each.focus_mm for name, each in session.setups.items()}
        self._focus_mm |= {
            each.position.setup: each.position.focus_mm for each in taken if each.position.setup
        }

    @property
    def lacking(self) -> list[str]:
        """The setups still to be focused. Kept ones come last, since they may have to borrow a focus."""
        if self._rig.focus_range_mm is None:
            return []
        names = [name for name, focus_mm in self._focus_mm.items() if focus_mm is None]
        return sorted(names, key=lambda name: self._setups[name].use == "keep")

    def focused(self, position: Position) -> Position:
        focus_mm = self._focus_mm.get(position.setup or "")
        return position if focus_mm is None else position._replace(focus_mm=focus_mm)

    def find(self, setup: str, target: Step) -> None:
        """Focus `setup` on the `target` that is in place. Safe to call again after a fault."""
        assert self._rig.focus_range_mm is not None
        low_mm, high_mm = self._rig.focus_range_mm
        exposure_s = None

        def sharpness_at(focus_mm: float) -> float:
            nonlocal exposure_s
            position = target.position._replace(setup=setup, focus_mm=focus_mm)
            frame, exposure_s, _ = self._look(target._replace(position=position), exposure_s)
            centre = tuple(
                slice(max(size - _CENTRE_PX, 0) // 2, (size + _CENTRE_PX) // 2) for size in frame.shape
            )
            return sharpness(frame[centre], is_mosaic=self._rig.colour_pattern is not None)

        # A chart does not fluoresce, and an object is spared the ultraviolet.
        best_mm = None if self._setups[setup].is_fluorescence else find_peak(sharpness_at, low_mm, high_mm)
        self._focus_mm[setup] = self._borrowed_mm(setup) if best_mm is None else round(best_mm, 4)

    def _borrowed_mm(self, name: str) -> float:
        setup = self._setups[name]
        known = {other: mm for other, mm in self._focus_mm.items() if mm is not None}
        if setup.use != "keep" or not known:
            raise InstrumentError(
                f"Autofocus found no sharpest plane for '{name}'. Put something with fine detail in the middle "
                "of the frame, focus roughly by hand, or widen travel.focus_range_mm."
            )
        nearest = min(
            known,
            key=lambda other: abs((self._setups[other].wavelength_nm or 0) - (setup.wavelength_nm or 0)),
        )
        if not setup.is_fluorescence:
            self._warn(
                f"Autofocus found no sharpest plane for '{name}', so it takes the focus of '{nearest}'."
            )
        return known[nearest]
