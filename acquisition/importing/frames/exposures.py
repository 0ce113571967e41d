"""Each frame's exposure, gain and aperture, from the list or else from its file."""

import math

from ....storage import Role
from ....storage.images import ImageFile
from .listing import ListedFile

_SAME_EXPOSURE = 0.1
"""Cameras round their shutter speeds by nearly this much: 1/60 s is 1/64."""


class Exposures:
    """Gives each frame in turn its exposure and gains. Darks come last, so that the others' gains are known."""

    def __init__(self, notes: list[str]) -> None:
        self._notes = notes
        self._firsts: dict[str, float | None] = {}
        self._varied: set[str] = set()
        self._lacking: dict[str, ListedFile] = {}
        self._lit_gains: dict[float, set[float]] = {}

    def exposure_s(self, file: ListedFile, image: ImageFile) -> float:
        exposure_s = file.exposure_s or image.exposure_s
        if (self._firsts.setdefault("exposure", exposure_s) is None) != (exposure_s is None):
            raise file.error("some frames have an exposure and some have none. Give one for each.")
        if exposure_s is None:
            self._notes.append("No exposures are given, so all frames were taken to have the same.")
        elif image.exposure_s and not math.isclose(exposure_s, image.exposure_s, rel_tol=_SAME_EXPOSURE):
            self._notes.append(
                f"{file.where}: the list's exposure of {exposure_s:g} s was used, but {file.path.name} itself "
                f"says {image.exposure_s:g} s."
            )
        return exposure_s or 1.0

    def gains(self, file: ListedFile, image: ImageFile) -> list[float]:
        """A lit frame has one, which includes its aperture. A dark has that of each frame that it may serve."""
        sensor_gain = self._setting("gain or ISO speed", file.gain or image.gain, file)
        if file.role is Role.DARK:
            return sorted(self._lit_gains.get(sensor_gain, {sensor_gain}))
        f_number = self._setting("aperture", _exact_stop(file.f_number or image.f_number), file)
        gain = sensor_gain * ((self._firsts["aperture"] or 1.0) / f_number) ** 2
        if gain != sensor_gain:
            self._notes.append(
                "The aperture changes between frames. That was allowed for by the f-numbers, but a real iris errs "
                "by a few percent, and changes the vignetting. Keep one aperture where you can."
            )
        self._lit_gains.setdefault(sensor_gain, set()).add(gain)
        return [gain]

    def _setting(self, name: str, value: float | None, file: ListedFile) -> float:
        """A frame that does not say, such as an averaged flat, has the others' setting if they all agree."""
        first = self._firsts.setdefault(name, value)
        if value is None:
            self._lacking.setdefault(name, file)
        elif self._firsts.setdefault(f"stated {name}", value) != value:
            self._varied.add(name)
        if name in self._varied and name in self._lacking:
            raise self._lacking[name].error(
                f"the other frames differ in {name}, and this one has none. Give it."
            )
        return (value or first) if first else 1.0


def _exact_stop(f_number: float | None) -> float | None:
    """Lenses are marked with rounded numbers: f/5.6 is 2^2.5, and f/11 is 2^3.5."""
    return f_number and 2 ** (round(12 * math.log2(f_number)) / 12)
