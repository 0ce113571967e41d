"""The camera's side of the bench: Eq. 1 of Bochko et al., and the flaws of a real imaging rig."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..base.threads import slices
from ..instruments import BayerPattern, Clock, Lights, Setting
from ..spectra import Floats, Spectra, colorchecker_classic, wavelength_grid
from ..spectra.optics import band_pass
from .bench import Bench
from .camera import Ccd, Projection
from .motor import Motor
from .optics import FINE_NM, assumed_lamp, assumed_sensor, colour_sensor
from .painting import painting
from .pigments import paint_chart
from .scenes import Scene, colour_chart, flat_board, white_tile

PAPER_SHAPE = (2060, 3072)

_BRIGHTEST_E_PER_S = 900_000
_LENS_BLUR_PX = 0.5
"""The lens blurs every band a little, as it must for a shift of part of a pixel to show."""
_DEFOCUS_PX_PER_MM = 4.0
_WIDEST_BLUR_PX = 16.0
_FOCUS_SCALE_PER_MM = 0.003


class EaselBench(Bench):
    """A camera facing a painting on an easel, with a wheel, lights or presets that choose its band.

    `system` is filter × lamp × sensor on FINE_NM for each setup, with red, green and blue rows for a colour
    camera; by default, five 70 nm band-passes. `setups` has each setup's settings by device name; by default
    a setup is a wheel's slot. Each setup shifts, scales and blurs the picture by up to `misalignment_px`.
    Between the setups, the corners differ radially by `radial_px` and the best focus by `focus_spread_mm`.
    Every attribute may be changed, such as `charts` and `white` to match a plan's references.
    """

    def __init__(
        self,
        shape: tuple[int, int] = PAPER_SHAPE,
        system: Mapping[Any, Floats] | None = None,
        *,
        setups: Mapping[Any, Mapping[str, Setting]] | None = None,
        bayer_pattern: BayerPattern = "",
        has_shutter: bool = True,
        bit_depth: int = 14,
        misalignment_px: float | None = None,
        radial_px: float = 0,
        focus_spread_mm: float = 0,
        clock: Clock | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(clock, seed)
        self.shape, self.bit_depth, self.bayer_pattern = shape, bit_depth, bayer_pattern
        self.has_shutter, self.gain = has_shutter, 1.0
        self.system = dict(system or _assumed_system(bayer_pattern))
        self.setups = setups or {slot: {"wheel": slot} for slot in self.system}
        self.fluorescence: dict[Any, Floats] = {}
        """The `fluorescence_response` of each setup that has one."""
        self.settings = {
            name: 1 if name == "wheel" else Lights.dark for each in self.setups.values() for name in each
        }
        last_slot = max(int(each.get("wheel", 1)) for each in self.setups.values())
        self.slots = 6 if last_slot <= 6 else max(12, last_slot)
        self.readout_s, self.wheel_move_s = 0.4, 1.0
        self.charts: dict[str, tuple[Spectra, tuple[int, int]]] = {}
        self.white = _white_certificate(self.system.values())

        reach_px = max(shape) / 500 if misalignment_px is None else misalignment_px
        self.maps = {setup: self._random_map(reach_px) for setup in self.system}
        """For each setup, the affine map from a perfect camera's pixel to its own."""
        self.blur_px = {setup: self._random.uniform(0, 0.6) if reach_px else 0.0 for setup in self.system}
        spread = dict(zip(self.system, np.linspace(-0.5, 0.5, len(self.system)).tolist(), strict=True))
        self.radial_px = {setup: radial_px * share for setup, share in spread.items()}
        self.best_focus_mm = {setup: focus_spread_mm * share for setup, share in spread.items()}
        self.distortion = 0.0
        """The share by which a corner pixel looks too far out; barrel distortion is positive."""
        self.vignetting = 0.0
        """The share of the light that the lens loses in the corners."""

        self.painting_mm: tuple[float, float] | None = None
        """The width and height of a painting that moves with the easel. With None it just fills the frame."""
        self.pixels_per_mm = 10.0
        self.corner_mm = (0.0, 0.0)
        """The easel's place when the frame's top left corner is on the painting's."""
        self.easel_signs = (1, 1)
        """1 where the view moves right, or down, as the easel's x or y rises; otherwise -1."""
        self.stage_error_mm = 0.0
        """The most by which the easel misses a place, along each axis."""
        self.rotation_deg = 0.0
        """The camera's turn against the easel's axes."""
        self.axes = {
            "easel": Motor(self.clock, ((-5000.0, 5000.0),) * 2, 20.0, (0.0, 0.0)),
            "focus": Motor(self.clock, ((-50.0, 50.0),), 2.0, (0.0,)),
        }

        self._sensor = Ccd(shape, seed, self._random)
        self._scenes: dict[tuple[str, str], Scene] = {}
        self._placed = ("object", "")
        self._view: tuple[object, Floats] | None = None

    @property
    def slot(self) -> int:
        return int(self.settings["wheel"])

    @slot.setter
    def slot(self, slot: int) -> None:
        self.settings["wheel"] = slot

    def setup(self) -> Any:
        """The setup that the devices are in now, or None if they let no light through."""
        matching = [name for name, each in self.setups.items() if each.items() <= self.settings.items()]
        return max(matching, key=lambda name: len(self.setups[name]), default=None)

    def place(self, role: str, target: str = "", spot: int = 0) -> None:
        self._placed = (role.removeprefix("closing_"), target)

    def scene(self, role: str, target: str = "") -> Scene:
        """What is shown in that role, with its true spectra."""
        if (role, target) not in self._scenes:
            if role == "object":
                self._scenes = {key: scene for key, scene in self._scenes.items() if key[0] != "object"}
                scene = self._painting(self.seed + zlib.crc32(target.encode()))
            elif role == "flat":
                scene = flat_board(self.shape, self.seed)
            elif role == "white":
                scene = white_tile(self.shape, self.white)
            else:
                default = colorchecker_classic if role == "chart" else paint_chart
                scene = colour_chart(self.shape, *self.charts.get(role) or (default(), (6, 4)))
            self._scenes[role, target] = scene
        return self._scenes[role, target]

    def set_scene(self, role: str, target: str, scene: Scene) -> None:
        """Show a scene of your own in that role."""
        self._scenes[role, target] = scene

    def projection(self, setup: Any) -> Projection:
        """Where on the placed scene each pixel of that setup looks, with the easel and focus as they are."""
        centre = (np.array(self.shape[::-1]) - 1) / 2
        travel_mm = self.axes["focus"].position()[0] - float(np.mean(list(self.best_focus_mm.values())))
        moves = self.painting_mm is not None and self._placed[0] == "object"
        outer = cv2.getRotationMatrix2D(
            tuple(centre), self.rotation_deg if moves else 0, 1 - _FOCUS_SCALE_PER_MM * travel_mm
        )
        if moves:
            outer[:, 2] += self._view_mm() * self.pixels_per_mm + self.scene(*self._placed).margin_px
        radial = self.distortion + self.radial_px[setup] / float(np.hypot(*centre))
        inner = cv2.invertAffineTransform(self.maps[setup])
        return Projection(self.shape, np.asarray(inner, float), radial, np.asarray(outer, float))

    def frame(self, exposure_s: float) -> NDArray[np.uint16]:
        """What the sensor would read now."""
        setup = self.setup()
        lit_s = 0 if setup is None else self.light() * exposure_s
        e_per_s = self._e_per_s(setup) if lit_s else None
        return self._sensor.read(e_per_s, lit_s, exposure_s, self.bit_depth, self.gain)

    def _painting(self, seed: int) -> Scene:
        if self.painting_mm is None:
            return painting(self.shape, seed)
        width_px, height_px = (round(mm * self.pixels_per_mm) for mm in self.painting_mm)
        return painting((height_px, width_px), seed, detail_px=min(self.shape), is_on_wall=True)

    def _view_mm(self) -> Floats:
        """Where the frame's top left corner truly is, from the painting's."""
        easel = self.axes["easel"]
        place = np.array(easel.position())
        # The error belongs to the place, as a lead screw's does, so that a resumed capture meets it again.
        random = np.random.default_rng([self.seed, zlib.crc32((place.round(2) + 0.0).tobytes())])
        error_mm = random.uniform(-1, 1, 2) * self.stage_error_mm
        return np.asarray((place - easel.lost + error_mm - self.corner_mm) * self.easel_signs)

    def _e_per_s(self, setup: Any) -> Floats:
        scene, projection = self.scene(*self._placed), self.projection(setup)
        defocus_px = _DEFOCUS_PX_PER_MM * (self.axes["focus"].position()[0] - self.best_focus_mm[setup])
        blur_px = min(
            float(np.linalg.norm([_LENS_BLUR_PX, self.blur_px[setup], defocus_px])), _WIDEST_BLUR_PX
        )
        brightest = max(curves.sum(axis=-1).max() for curves in self.system.values())
        system = np.atleast_2d(self.system[setup]) * (_BRIGHTEST_E_PER_S / brightest)
        arrays = (system, projection.inner, projection.outer)
        state = (
            scene,
            setup,
            blur_px,
            projection.radial,
            self.vignetting,
            *(each.tobytes() for each in arrays),
        )
        if self._view is None or self._view[0] != state:
            self._view = None
            levels = system.astype(scene.palette.dtype) @ scene.palette.T
            if setup in self.fluorescence:
                levels += scene.fluorescence(self.fluorescence[setup]) * (_BRIGHTEST_E_PER_S / brightest)
            picture = self._at_sites(projection.render(each, scene.index, blur_px) for each in levels)
            _apply_falloff(picture, self.vignetting)
            self._view = (state, picture)
        return self._view[1]

    def _at_sites(self, channels: Iterator[Floats]) -> Floats:
        """One picture in which each site of a colour mosaic sees its own channel: red, green or blue."""
        picture = next(channels)
        for colour, channel in zip("GB", channels, strict=False):
            for site, letter in enumerate(self.bayer_pattern):
                if letter == colour:
                    sites = np.s_[site // 2 :: 2, site % 2 :: 2]
                    picture[sites] = channel[sites]
        return picture

    def _random_map(self, reach_px: float) -> Floats:
        centre = (np.array(self.shape[::-1]) - 1) / 2
        scale, turn, *shift = self._random.uniform(-1, 1, 4) * reach_px / 2
        radius_px = float(np.hypot(*centre))
        affine = cv2.getRotationMatrix2D(
            tuple(centre), np.degrees(0.2 * turn / radius_px), 1 + 0.6 * scale / radius_px
        )
        affine[:, 2] += shift
        return np.asarray(affine, float)


def _assumed_system(bayer_pattern: str) -> dict[int, Floats]:
    """Five band-passes, or for a colour camera a blue-green filter and a yellow one."""
    if bayer_pattern:
        filters = (band_pass(FINE_NM, 470, 170) + 0.04, 1 / (1 + np.exp((480 - FINE_NM) / 12)))
        return {slot: passes * assumed_lamp() * colour_sensor() for slot, passes in enumerate(filters, 1)}
    return {
        slot: band_pass(FINE_NM, 370 + 60 * slot, 70) * assumed_lamp() * assumed_sensor()
        for slot in range(1, 6)
    }


def _white_certificate(system: Iterable[Floats]) -> Spectra:
    """A plain 99 % tile, certified for the visible unless a band peaks outside it."""
    visible_nm = wavelength_grid(380, 780, 2)
    peaks_nm = FINE_NM[np.vstack(list(system)).argmax(axis=1)]
    wavelengths_nm = visible_nm if np.isin(peaks_nm, visible_nm).all() else FINE_NM
    return Spectra(("white",), wavelengths_nm, np.full((1, len(wavelengths_nm)), 0.99))


def _apply_falloff(picture: Floats, vignetting: float) -> None:
    """Dim a picture by the unevenness of the lamps, and the lens's vignetting."""
    height, width = picture.shape
    y, x = (np.linspace(-1, 1, size, dtype=np.float32) for size in picture.shape)
    for rows in slices(height, 64):
        passed = np.outer(1 - 0.07 * y[rows] ** 2, 1 - 0.1 * (x + 0.2) ** 2)
        if vignetting:
            off_axis = np.add.outer((y[rows] * height) ** 2, (x * width) ** 2) / (height**2 + width**2)
            passed *= 1 - vignetting * off_axis
        picture[rows] *= passed
