"""The spectrometer's side of the bench: a lamp and a detector, each on an arm, and a panel."""

import zlib
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

import numpy as np
from numpy.polynomial.chebyshev import chebpts2, chebvander

from ..base.threads import one_thread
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

_NODES = chebpts2(96)
_NODES_NM = np.interp(_NODES, (-1, 1), DETECTOR_NM[[0, -1]])
"""A coating's spectrum is smooth enough to be worked out at these alone."""
_NOISE_ROWS = 64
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
        self._noise = self._noise_rows()
        self._state: object = None
        self._rates: dict[Geometry, Floats] = {}
        self._seen: dict[Geometry, None] = {}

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
        lit_s = np.float32(self.light() * exposure_s)
        signal = self._counts_per_s() * lit_s if lit_s else np.zeros(len(DETECTOR_NM), np.float32)
        signal += _DARK_PER_S * exposure_s
        # Shot and read noise, in place: a dry run comes here a hundred thousand times.
        counts = signal + _READ_NOISE**2 * _ELECTRONS_PER_COUNT
        np.sqrt(counts, out=counts)
        counts *= next(self._noise)
        counts += signal
        counts += _BIAS
        return np.asarray(np.minimum(np.rint(counts, out=counts), FULL_SCALE, out=counts))

    def _noise_rows(self) -> Iterator[Floats]:
        while True:
            normal = self._random.standard_normal((_NOISE_ROWS, len(DETECTOR_NM)), np.float32)
            yield from normal / np.float32(_ELECTRONS_PER_COUNT**0.5)

    def _counts_per_s(self) -> Floats:
        """The coating model is most of a dry run's work, and far quicker for many geometries at once.

        So a new panel is worked out for every geometry at which the one before it was seen.
        """
        geometry, state = self.geometry(), (self._panel, id(self.white), self.wavelength_shift_nm)
        if state != self._state:
            expected = [geometry, *self._seen]
            self._rates = dict(zip(expected, self._work_out(expected), strict=True))
            self._state, self._seen = state, {}
        if geometry not in self._rates:
            self._rates[geometry] = self._work_out([geometry])[0]
        self._seen[geometry] = None
        return self._rates[geometry]

    def _work_out(self, geometries: list[Geometry]) -> Floats:
        shift_nm = self.wavelength_shift_nm
        view_deg, incidence_deg, azimuth_deg = np.array(geometries).T[..., None]
        if self._panel is None:
            factors = np.array([self._white(each, DETECTOR_NM + shift_nm) for each in geometries])
        else:
            at_nodes = self._panel.at(geometries, _NODES_NM + shift_nm).astype(np.float32)
            with one_thread():  # The product is small, and the library's idle threads would spin.
                factors = np.maximum(at_nodes @ _from_nodes(), 0)
            factors += _GLARE * band_pass(90 + incidence_deg - view_deg, 0, _GLARE_WIDTH_DEG)
        # The detector shades the panel when it is before the lamp.
        shadow = np.where(azimuth_deg, 0, np.exp(-(((view_deg - (90 - incidence_deg)) / 6) ** 6)))
        response = np.interp(DETECTOR_NM + shift_nm, DETECTOR_NM, _RESPONSE)
        factors *= (1 - shadow).astype(factors.dtype)
        factors *= response.astype(factors.dtype)
        return factors.astype(np.float32, copy=False)

    def _white(self, geometry: Geometry, wavelengths_nm: Floats) -> Floats:
        if self.white is None:
            # No perfect diffuser: it has a sheen, darkens at grazing views, and is faintly yellow.
            sheen = 0.08 * band_pass(np.array(geometry.aspecular_deg), 0, 55)
            by_angle = 0.97 + sheen - 0.12 * np.cos(np.radians(geometry.view_deg)) ** 6
            return np.asarray(by_angle * (1 - 0.03 * np.exp((360 - wavelengths_nm) / 60)))
        certificate, rows = self.white
        spectrum = _row_weights(as_geometries(rows, self.incidence_deg), geometry) @ certificate.values
        return np.interp(wavelengths_nm, certificate.wavelengths_nm, spectrum)


@cache
def _from_nodes() -> Floats:
    """The matrix that interpolates a spectrum from _NODES_NM to DETECTOR_NM."""
    nodes, pixels = (
        chebvander(each, len(_NODES) - 1) for each in (_NODES, np.linspace(-1, 1, len(DETECTOR_NM)))
    )
    return np.asarray(np.linalg.solve(nodes.T, pixels.T), np.float32)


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
