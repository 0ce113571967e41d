"""The spectrometer's side of the bench: a lamp and a detector, each on an arm, and a panel."""

import zlib
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from ..instruments import Clock
from ..spectra import Floats, Spectra
from ..spectra.geometry import Geometry, as_geometries
from ..spectra.optics import band_pass
from .bench import Bench
from .coatings import Coating, coating_named
from .motor import Arm
from .optics import black_body

DETECTOR_NM: Floats = np.linspace(360, 800, 512)
FULL_SCALE = 65535.0

_BIAS = 900
_DARK_PER_S = 60
_READ_NOISE = 4
_ELECTRONS_PER_COUNT = 5
_WHITE_PER_S = 450_000
_RESPONSE = _WHITE_PER_S * black_body(DETECTOR_NM, 4500) * band_pass(DETECTOR_NM, 580, 360)
_GLARE, _GLARE_WIDTH_DEG = 40, 4
"""A glossy surface's image of the lamp: 5 % of the light within 4° makes a reflectance factor of 40."""


class GoniometerBench(Bench):
    """A goniometer. A panel is the coating of its name (see `coating_named`), unless `panels` holds another.

    The lamp's stage reads `lamp_offset_deg` plus the incidence, or minus it if reversed. `white` may be set
    to a plan's certificate, with the viewing angle or geometry of each row; the tile then follows it.
    """

    def __init__(
        self,
        incidence_deg: float = 45,
        *,
        stage_offset_deg: float = 0,
        stage_reversed: bool = False,
        lamp_offset_deg: float = 0,
        lamp_reversed: bool = False,
        clock: Clock | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(clock, seed)
        self.arm = Arm(self.clock, stage_offset_deg, stage_reversed)
        self.lamp_arm = Arm(self.clock, lamp_offset_deg, lamp_reversed, span_deg=90)
        self.lamp_arm.backlash_deg = 0
        self.axes = {"stage": self.arm, "lamp_stage": self.lamp_arm}
        self.incidence_deg, self.azimuth_deg = incidence_deg, 0.0
        self.zero_error_deg = 0.0
        """How much further round the detector is than its stage says."""
        self.wavelength_shift_nm = 0.0
        """How much longer the wavelength on each of the detector's pixels is than its calibration says."""
        self.panels: dict[str, Coating] = {}
        self.white: tuple[Spectra, Iterable[float | Geometry]] | None = None
        self._panel: Coating | None = None
        self._latest: tuple[object, Floats] | None = None

    @property
    def incidence_deg(self) -> float:
        return round(self.lamp_arm.view_deg(), 2)

    @incidence_deg.setter
    def incidence_deg(self, incidence_deg: float) -> None:
        self.lamp_arm.put(self.lamp_arm.stage_deg(incidence_deg))

    def geometry(self) -> Geometry:
        """Where the lamp and the detector truly are."""
        view_deg = round(self.arm.view_deg() + self.zero_error_deg, 3)
        return Geometry(view_deg, self.incidence_deg, self.azimuth_deg)

    def place(self, role: str, target: str = "", spot: int = 0) -> None:
        self._panel = None
        if role.removeprefix("closing_") != "white":
            name = target or role
            self._panel = self.panels.get(name) or coating_named(name, self.seed)
            if spot:
                self._panel = self._panel.batch(zlib.crc32(f"{name}{spot}".encode()), 0.1)

    def white_certificate(self, geometries: Iterable[float | Geometry]) -> Spectra:
        """The tile's true reflectance at each geometry, or viewing angle at the present incidence."""
        rows = as_geometries(geometries, self.incidence_deg)
        values = np.array([self._white(each, DETECTOR_NM) for each in rows])
        return Spectra(tuple(each.label for each in rows), DETECTOR_NM, values, "simulated white tile")

    def radiance(self, wavelengths_nm: Floats) -> Floats:
        """What reaches the detector now, free of noise, in its counts a second."""
        return self.light() * np.interp(wavelengths_nm, DETECTOR_NM, self._counts_per_s())

    def spectrum(self, exposure_s: float) -> Floats:
        """What the detector would read now, on DETECTOR_NM."""
        lit_s = self.light() * exposure_s
        signal = (self._counts_per_s() * lit_s if lit_s else 0) + _DARK_PER_S * exposure_s
        counts = self._random.standard_normal(len(DETECTOR_NM), np.float32)
        counts *= np.sqrt(signal / _ELECTRONS_PER_COUNT + _READ_NOISE**2)
        counts += signal + _BIAS
        return np.asarray(np.minimum(np.rint(counts), FULL_SCALE))

    def _counts_per_s(self) -> Floats:
        # The coating model is most of a dry run's work, and an angle is read several times running.
        geometry = self.geometry()
        state = (geometry, self._panel, id(self.white), self.wavelength_shift_nm)
        if self._latest is None or self._latest[0] != state:
            wavelengths_nm = DETECTOR_NM + self.wavelength_shift_nm
            if self._panel is None:
                factor = self._white(geometry, wavelengths_nm)
            else:
                factor = self._panel.at([geometry], wavelengths_nm)[0]
                factor += _GLARE * band_pass(np.array(geometry.aspecular_deg), 0, _GLARE_WIDTH_DEG)
            counts_per_s = factor * _unshadowed(geometry) * np.interp(wavelengths_nm, DETECTOR_NM, _RESPONSE)
            self._latest = (state, counts_per_s.astype(np.float32))
        return self._latest[1]

    def _white(self, geometry: Geometry, wavelengths_nm: Floats) -> Floats:
        if self.white is None:
            # No perfect diffuser: it has a sheen, darkens at grazing views, and is faintly yellow.
            sheen = 0.08 * band_pass(np.array(geometry.aspecular_deg), 0, 55)
            by_angle = 0.97 + sheen - 0.12 * np.cos(np.radians(geometry.view_deg)) ** 6
            return np.asarray(by_angle * (1 - 0.03 * np.exp((360 - wavelengths_nm) / 60)))
        certificate, rows = self.white
        spectrum = _row_weights(as_geometries(rows, self.incidence_deg), geometry) @ certificate.values
        return np.interp(wavelengths_nm, certificate.wavelengths_nm, spectrum)


def _unshadowed(geometry: Geometry) -> float:
    """The share of the light that passes the detector, which shades the panel when it is before the lamp."""
    from_lamp_deg = geometry.view_deg - (90 - geometry.incidence_deg)
    return 1.0 if geometry.azimuth_deg else float(1 - np.exp(-((from_lamp_deg / 6) ** 6)))


@lru_cache(maxsize=1024)
def _row_weights(rows: tuple[Geometry, ...], geometry: Geometry) -> Floats:
    """Weights that interpolate in viewing angle, among the rows with the nearest incidence and azimuth."""
    table = np.array(rows)
    distances = np.abs(table[:, 1:] - geometry[1:]).sum(axis=1)
    nearest = np.flatnonzero(distances == distances.min())
    nearest = nearest[table[nearest, 0].argsort()]
    place = np.interp(geometry.view_deg, table[nearest, 0], np.arange(len(nearest)))
    weights = np.zeros(len(rows))
    weights[nearest] = np.maximum(1 - np.abs(np.arange(len(nearest)) - place), 0)
    return weights
