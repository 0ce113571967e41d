"""The spectrometer's side of the bench: a lamp, a panel, and a detector on an arm."""

import zlib

import numpy as np

from ..instruments import Clock
from ..spectra import Floats, Spectra, angle_label, specular_deg
from .arm import Arm
from .bench import Bench, bell, black_body
from .coatings import Coating, coating_named

DETECTOR_NM: Floats = np.linspace(360, 800, 512)
FULL_SCALE = 65535.0

_BIAS = 900
_DARK_PER_S = 60
_READ_NOISE = 4
_ELECTRONS_PER_COUNT = 5
_WHITE_PER_S = 450_000
_GLARE = 400
"""The clear coat's mirror image of the lamp, as a reflectance factor."""


class GoniometerBench(Bench):
    """A panel is the coating of its name (see `coating_named`), unless `panels` holds another.

    `white` may be set to a plan's certificate, with the angles of its rows; the tile then follows it.
    """

    def __init__(
        self,
        incidence_deg: float = 45,
        *,
        stage_offset_deg: float = 0,
        stage_reversed: bool = False,
        clock: Clock | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(clock, seed)
        self.incidence_deg = incidence_deg
        self.arm = Arm(self.clock, stage_offset_deg, stage_reversed)
        self.panels: dict[str, Coating] = {}
        self.white: tuple[Spectra, Floats] | None = None
        self._panel: Coating | None = None
        self._factors: dict[tuple[float, ...], Floats] = {}
        self._response = _WHITE_PER_S * black_body(DETECTOR_NM, 4500) * bell(DETECTOR_NM, 580, 360)

    def place(self, role: str, target: str = "", spot: int = 0) -> None:
        self._panel, self._factors = None, {}
        if role == "object":
            self._panel = self.panels.get(target) or coating_named(target, self.seed)
            if spot:
                self._panel = self._panel.batch(zlib.crc32(f"{target}{spot}".encode()), 0.1)

    def white_certificate(self, view_deg: Floats) -> Spectra:
        """The tile is no perfect diffuser: it has a sheen, darkens at grazing views, and is faintly yellow."""
        names = tuple(angle_label(angle, self.incidence_deg) for angle in view_deg)
        return Spectra(names, DETECTOR_NM, self._white(view_deg, DETECTOR_NM), "simulated white tile")

    def radiance(self, wavelengths_nm: Floats) -> Floats:
        """What reaches the detector now, free of noise, in its counts a second."""
        view_deg = np.array([self.arm.view_deg()])
        if self._panel is None:
            factor = self._white(view_deg, wavelengths_nm)[0]
        else:
            glare = _GLARE * bell(view_deg, specular_deg(self.incidence_deg), 4)
            factor = self._panel_factor(self._panel, wavelengths_nm) + glare
        unshadowed = 1 - np.exp(-(((view_deg - (90 - self.incidence_deg)) / 6) ** 6))
        return np.asarray(
            self.light() * unshadowed * factor * np.interp(wavelengths_nm, DETECTOR_NM, self._response)
        )

    def spectrum(self, exposure_s: float) -> Floats:
        """What the detector would read now, on DETECTOR_NM."""
        signal = ((self.radiance(DETECTOR_NM) if self.light() else 0) + _DARK_PER_S) * exposure_s
        spread = np.sqrt(signal / _ELECTRONS_PER_COUNT + _READ_NOISE**2)
        counts = _BIAS + signal + spread * self._random.standard_normal(len(DETECTOR_NM))
        return np.asarray(np.clip(np.rint(counts), 0, FULL_SCALE), np.float32)

    def _panel_factor(self, panel: Coating, wavelengths_nm: Floats) -> Floats:
        # The coating model is most of a dry run's work, and an angle is read several times running.
        view_deg = round(self.arm.view_deg(), 3)
        key = (view_deg, len(wavelengths_nm), wavelengths_nm[0], wavelengths_nm[-1])
        if key not in self._factors:
            self._factors = {
                key: panel.reflectance(np.array([view_deg]), wavelengths_nm, self.incidence_deg)[0]
            }
        return self._factors[key]

    def _white(self, view_deg: Floats, wavelengths_nm: Floats) -> Floats:
        if self.white is None:
            sheen = 0.08 * bell(view_deg, specular_deg(self.incidence_deg), 55)
            by_angle = 0.97 + sheen - 0.12 * np.cos(np.radians(view_deg)) ** 6
            return np.outer(by_angle, 1 - 0.03 * np.exp((360 - wavelengths_nm) / 60))
        certificate, rows_deg = self.white
        by_row = np.array([np.interp(view_deg, rows_deg, row) for row in np.eye(len(rows_deg))]).T
        return np.array(
            [
                np.interp(wavelengths_nm, certificate.wavelengths_nm, row)
                for row in by_row @ certificate.values
            ]
        )
