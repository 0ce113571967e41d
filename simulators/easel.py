"""The camera's side of the bench: Eq. 1 of Bochko et al., and the flaws of a real CCD rig."""

import zlib
from collections.abc import Mapping
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from ..instruments import Clock
from ..spectra import Floats, Spectra, colorchecker_classic
from .bench import Bench, bell, black_body
from .painting import painting
from .pigments import FINE_NM, paint_chart
from .scenes import Scene, colour_chart, flat_board, white_tile

PAPER_SHAPE = (2060, 3072)

_FULL_WELL_E = 40_000
_READ_NOISE_E = 12
_DARK_E_PER_S = 4
_BIAS = 0.012
_HOT_SHARE = 1e-4
_BRIGHTEST_E_PER_S = 900_000
_STRIP_PIXELS = 65_536


def assumed_lamp() -> Floats:
    return black_body(FINE_NM, 4200)


def assumed_sensor() -> Floats:
    return bell(FINE_NM, 580, 380)


class EaselBench(Bench):
    """A CCD behind a filter wheel, facing an easel.

    `system` is filter × lamp × sensor on FINE_NM for each slot that holds a filter; by default, five
    70 nm band-passes. Each filter shifts, scales and blurs the picture, by up to `misalignment_px`.
    `charts` and `white` may be replaced to match a plan's references.
    """

    def __init__(
        self,
        shape: tuple[int, int] = PAPER_SHAPE,
        system: Mapping[int, Floats] | None = None,
        *,
        bit_depth: int = 14,
        misalignment_px: float | None = None,
        clock: Clock | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(clock, seed)
        self.shape, self.bit_depth = shape, bit_depth
        self.system = system or {
            slot: bell(FINE_NM, 370 + 60 * slot, 70) * assumed_lamp() * assumed_sensor()
            for slot in range(1, 6)
        }
        self.slot = 1
        self.slots = 6 if max(self.system) <= 6 else max(12, *self.system)
        self.readout_s, self.wheel_move_s = 0.4, 1.0
        self.charts: dict[str, tuple[Spectra, tuple[int, int]]] = {}
        self.white = Spectra(("white",), FINE_NM, np.full((1, len(FINE_NM)), 0.99))

        reach_px = max(shape) / 500 if misalignment_px is None else misalignment_px
        self.maps = {slot: self._random_map(reach_px) for slot in self.system}
        """For each slot, the affine map from a point of the scene to its pixel."""
        self.blur_px = {slot: self._random.uniform(0, 0.6) * (reach_px > 0) for slot in self.system}
        self._scenes: dict[tuple[str, str], Scene] = {}
        self._placed = ("object", "")
        self._view: tuple[Scene, int, Floats] | None = None

    def place(self, role: str, target: str = "", spot: int = 0) -> None:
        self._placed = (role.removeprefix("closing_"), target)

    def scene(self, role: str, target: str = "") -> Scene:
        if (role, target) not in self._scenes:
            if role == "object":
                self._scenes = {key: scene for key, scene in self._scenes.items() if key[0] != "object"}
                scene = painting(self.shape, self.seed + zlib.crc32(target.encode()))
            elif role == "flat":
                scene = flat_board(self.shape, self.seed)
            elif role == "white":
                scene = white_tile(self.shape, self.white)
            else:
                default = colorchecker_classic if role == "chart" else paint_chart
                scene = colour_chart(self.shape, *self.charts.get(role) or (default(), (6, 4)))
            self._scenes[role, target] = scene
        return self._scenes[role, target]

    def frame(self, exposure_s: float) -> NDArray[np.uint16]:
        """What the sensor would read now."""
        full_scale = 2**self.bit_depth - 1
        lit_s = np.float32(self.light() * exposure_s if self.slot in self.system else 0)
        rates = (self._rate_e_per_s() if lit_s else self._light_falloff).reshape(-1)
        # Drawing six million normal values takes longer than a real readout; a shifted pool does not.
        noise = self._noise_pool[self._random.integers(_STRIP_PIXELS) :][: rates.size]
        counts = np.empty(rates.size, np.uint16)
        counts_per_e = np.float32(full_scale / _FULL_WELL_E)
        for start in range(0, rates.size, _STRIP_PIXELS):
            strip = slice(start, start + _STRIP_PIXELS)
            electrons = rates[strip] * lit_s + self._dark_e_per_s[strip] * np.float32(exposure_s)
            electrons += np.sqrt(electrons + _READ_NOISE_E**2) * noise[strip]
            counts[strip] = np.clip(electrons * counts_per_e + (_BIAS * full_scale + 0.5), 0, full_scale)
        return counts.reshape(self.shape)

    def _rate_e_per_s(self) -> Floats:
        scene = self.scene(*self._placed)
        if self._view is None or self._view[0] is not scene or self._view[1] != self.slot:
            gain = _BRIGHTEST_E_PER_S / max(curve.sum() for curve in self.system.values())
            image = (scene.palette @ self.system[self.slot] * gain).astype(np.float32)[scene.index]
            # The lens blurs every band a little, as it must for a shift of part of a pixel to show.
            image = cv2.GaussianBlur(image, (0, 0), float(np.hypot(0.5, self.blur_px[self.slot])))
            image = cv2.warpAffine(
                image,
                self.maps[self.slot],
                self.shape[::-1],
                flags=cv2.INTER_CUBIC,
                borderMode=cv2.BORDER_REPLICATE,
            )
            self._view = (scene, self.slot, np.maximum(image, 0) * self._light_falloff)
        return self._view[2]

    def _random_map(self, reach_px: float) -> Floats:
        centre = (np.array(self.shape[::-1]) - 1) / 2
        scale, turn, *shift = self._random.uniform(-1, 1, 4) * reach_px / 2
        radius_px = float(np.hypot(*centre))
        affine = cv2.getRotationMatrix2D(
            tuple(centre), np.degrees(0.2 * turn / radius_px), 1 + 0.6 * scale / radius_px
        )
        affine[:, 2] += shift
        return np.asarray(affine, float)

    @cached_property
    def _light_falloff(self) -> Floats:
        y, x = (np.linspace(-1, 1, size, dtype=np.float32) for size in self.shape)
        return np.outer(1 - 0.07 * y**2, 1 - 0.1 * (x + 0.2) ** 2)

    @cached_property
    def _noise_pool(self) -> Floats:
        return self._random.standard_normal(self.shape[0] * self.shape[1] + _STRIP_PIXELS, np.float32)

    @cached_property
    def _dark_e_per_s(self) -> Floats:
        # Seeded apart, so that the hot pixels are the same ones when a capture resumes.
        random = np.random.default_rng(self.seed)
        rates = np.full(self.shape[0] * self.shape[1], _DARK_E_PER_S, np.float32)
        hot = random.integers(rates.size, size=round(_HOT_SHARE * rates.size) + 1)
        rates[hot] = 10 ** random.uniform(3, 6.3, len(hot))
        return rates
