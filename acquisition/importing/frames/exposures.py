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
        self._has_exposures: bool | None = None
        self._gain, self._aperture = _CameraSetting("gain or ISO speed"), _CameraSetting("aperture")
        self._lit_gains: dict[float, set[float]] = {}
        """For each gain of the sensor, the gains with the aperture of the lit frames that had it."""

    def exposure_s(self, file: ListedFile, image: ImageFile) -> float:
        exposure_s = file.exposure_s or image.exposure_s
        if self._has_exposures is None:
            self._has_exposures = exposure_s is not None
        if self._has_exposures != (exposure_s is not None):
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
        sensor_gain = self._gain.of(file.gain or image.gain, file)
        if file.role is Role.DARK:
            return sorted(self._lit_gains.get(sensor_gain, {sensor_gain}))
        f_number = self._aperture.of(_exact_stop(file.f_number or image.f_number), file)
        gain = sensor_gain * ((self._aperture.first or 1.0) / f_number) ** 2
        if gain != sensor_gain:
            self._notes.append(
                "The aperture changes between frames. That was allowed for by the f-numbers, but a real iris errs "
                "by a few percent, and changes the vignetting. Keep one aperture where you can."
            )
        self._lit_gains.setdefault(sensor_gain, set()).add(gain)
        return [gain]


class _CameraSetting:
    """A gain or an aperture. A frame that gives none, such as an averaged flat, has the others' if they agree."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.first: float | None = None
        """What the first frame gave. If that was nothing, every frame counts as 1."""
        self._values: set[float] = set()
        self._lacking: ListedFile | None = None

    def of(self, value: float | None, file: ListedFile) -> float:
        if not self._values and not self._lacking:
            self.first = value
        if value is None:
            self._lacking = self._lacking or file
        else:
            self._values.add(value)
        if len(self._values) > 1 and self._lacking:
            raise self._lacking.error(
                f"the other frames differ in {self._name}, and this one has none. Give it."
            )
        return (value or self.first) if self.first else 1.0


def _exact_stop(f_number: float | None) -> float | None:
    """Lenses are marked with rounded numbers: f/5.6 is 2^2.5, and f/11 is 2^3.5."""
    return f_number and 2 ** (round(12 * math.log2(f_number)) / 12)
