"""Ways to spoil a simulated capture. benchmarks/verdicts.py runs them all."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from spectrarig.acquisition import capture
from spectrarig.simulators import FINE_NM
from spectrarig.storage import Role

OBJECT, CHART, WHITE, FLAT, CLOSING = Role.OBJECT, Role.CHART, Role.WHITE, Role.FLAT, Role.CLOSING_WHITE
LIT = (WHITE, FLAT, CHART, OBJECT, CLOSING)
BIAS, FULL = 197, 16383


class Frame(NamedTuple):
    """One reading, as a fault sees it. `light` is its counts above the bias, and `band` its setup's place."""

    role: Role
    band: int
    light: np.ndarray
    bands: int
    seen_through: Callable
    """The same view through another band's filter, as that band's own frame has it."""

    @property
    def xy(self):
        """Each pixel's place, from -1 to 1."""
        return np.meshgrid(*(np.linspace(-1, 1, size, dtype=np.float32) for size in self.light.shape[::-1]))

    @property
    def is_middle(self):
        return self.band == self.bands // 2


@dataclass(frozen=True)
class Fault:
    """`edit` gives the new light of each frame of `roles`. With `saved_model`, the model is from a clean day.

    `without` are the roles that neither day's scan has, and `header` changes both; `dropped` and `today` do the
    same to today's alone. `bench` spoils the rig itself, and `afterwards(plan, scan, bench)` goes on with the capture.
    """

    roles: tuple = ()
    edit: Callable = lambda frame: frame.light
    saved_model: bool = False
    without: tuple = ()
    dropped: tuple = ()
    header: Callable = lambda header: {}
    today: Callable = lambda header: {}
    counts: Callable = lambda light: np.clip(np.rint(light + BIAS), 0, FULL).astype(np.uint16)
    bench: Callable | None = None
    afterwards: Callable | None = None


def times(factor):
    return lambda frame: frame.light * factor


def in_middle_band(edit):
    return lambda frame: edit(frame) if frame.is_middle else frame.light


def blur(light, sigma_px):
    # The sites of each colour on their own, so that a colour mosaic stays one.
    blurred = np.empty_like(light)
    for sites in (np.s_[y::2, x::2] for y in (0, 1) for x in (0, 1)):
        blurred[sites] = cv2.GaussianBlur(light[sites], (0, 0), sigma_px / 2)
    return blurred


def spot(frame, x, y, size):
    across, down = frame.xy
    return np.exp(-((across - x) ** 2 + (down - y) ** 2) / size**2)


def glint(frame):
    light, (y, x) = frame.light * 0.45, np.array(frame.light.shape) // 2
    light[y : y + 6, x : x + 6] = 0.9 * FULL
    return light


def gamma(exponent):
    return lambda frame: FULL * (np.maximum(frame.light, 0) / FULL) ** exponent


def starved(frame):
    """As if exposed for a five-hundredth of the time, and amplified."""
    random, light = np.random.default_rng(frame.band), np.maximum(frame.light, 0)
    return random.poisson(light / 200) * 200.0


def turned(frame):
    turn = cv2.getRotationMatrix2D((0, 0), 6, 1.05)
    return cv2.warpAffine(frame.light, turn, frame.light.shape[::-1], flags=0, borderMode=cv2.BORDER_REFLECT)


def as_imported(header):
    return {"spectra": {}, "grids": {}, "plan": None, "rig": None}


def with_reference(change):
    def header_with(header):
        chart = header.spectra["chart"]
        return {"spectra": header.spectra | {"chart": replace(chart, values=change(chart))}}

    return header_with


def shift_filters(bench):
    bench.system = {name: np.roll(curves, 12, axis=-1) for name, curves in bench.system.items()}


def leak_infrared(bench):
    name = next(iter(bench.system))
    bench.system[name] = bench.system[name] + 0.2 * bench.system[name].max() * (np.abs(FINE_NM - 790) < 50)


def bend_bands(bench):
    bench.radial_px = dict(zip(bench.system, np.linspace(-2, 2, len(bench.system)).tolist(), strict=True))


def defocus(bench):
    bench.blur_px = dict.fromkeys(bench.system, 3.0)


def defocus_the_object(bench):
    place, sharp = bench.place, bench.blur_px

    def placing(role, *arguments):
        bench.blur_px = dict.fromkeys(bench.system, 3.0) if role == "object" else sharp
        place(role, *arguments)

    bench.place = placing


def sag_after_the_chart(bench):
    light, place, sagged = bench.light, bench.place, []

    def placing(role, *arguments):
        sagged.extend([True] if role == "object" else [])
        place(role, *arguments)

    bench.place, bench.light = placing, lambda: light() * (0.8 if sagged else 1)


def retake_one_band(plan, scan, bench):
    capture(plan, scan, retake=[f"painting:{list(bench.system)[1]}"], bench=bench)


FAULTS = {
    "two bands swapped": Fault((OBJECT,), lambda f: f.seen_through({0: 1, 1: 0}.get(f.band, f.band))),
    "one band at half light": Fault((OBJECT,), in_middle_band(times(0.5))),
    "bands in reverse order": Fault((OBJECT,), lambda f: f.seen_through(f.bands - 1 - f.band)),
    "bands blurred by 2-5 px": Fault(
        (OBJECT,), lambda f: blur(f.light, 5 - f.band % 4) if f.band else f.light
    ),
    "saved model, imported chart, gamma 2.2": Fault(
        LIT, gamma(1 / 2.2), saved_model=True, without=(WHITE, FLAT, CLOSING), header=as_imported
    ),
    "saved model, imported chart, 60 % light": Fault(
        LIT, times(0.6), saved_model=True, without=(WHITE, FLAT, CLOSING), header=as_imported
    ),
    "saved model, filters 25 nm off": Fault(saved_model=True, bench=shift_filters),
    "saved model, filters 25 nm off, no chart": Fault(
        saved_model=True, dropped=(CHART,), bench=shift_filters
    ),
    "chart lit at 70 %": Fault((CHART,), times(0.7)),
    "3 % flare on the chart alone": Fault((CHART,), lambda f: f.light + 0.03 * 0.8 * FULL),
    "a 6 px glint on a dim tile": Fault(
        LIT, lambda f: glint(f) if f.role in (WHITE, CLOSING) else f.light * 0.45
    ),
    "dust on the sensor": Fault(LIT, lambda f: f.light * (1 - 0.5 * spot(f, 0.3, 0.7, 0.015))),
    "clipped, bias subtracted": Fault(
        (OBJECT,), times(2.5), counts=lambda light: np.clip(np.rint(light), 0, FULL - BIAS).astype(np.uint16)
    ),
    "clipped, 12 bits padded to 16": Fault(
        (OBJECT,),
        times(2.5),
        header=lambda header: {"saturation": 65535, "bit_depth": 16},
        counts=lambda light: 16 * np.clip((light + BIAS) // 4, 0, 4095).astype(np.uint16),
    ),
    "14 bits stated as 16, all overexposed": Fault(
        LIT, times(3), header=lambda header: {"saturation": 65535}
    ),
    "saved model, no white or flat, another bit depth stated": Fault(
        saved_model=True, without=(WHITE, FLAT, CLOSING), today=lambda header: {"saturation": 65535}
    ),
    "lamp sags, then one band retaken": Fault(bench=sag_after_the_chart, afterwards=retake_one_band),
    "4 px of radial misregistration": Fault(bench=bend_bands),
    "wheel one slot off for the object": Fault((OBJECT,), lambda f: f.seen_through((f.band + 1) % f.bands)),
    "wheel stuck for one band": Fault((OBJECT,), in_middle_band(lambda f: f.seen_through(f.band - 1))),
    "white saturated": Fault((WHITE, CLOSING), times(1.6)),
    "flat saturated": Fault((FLAT,), times(1.7)),
    "lamp nudged after the flat": Fault((CHART, OBJECT, CLOSING), lambda f: f.light * (1 + 0.3 * f.xy[0])),
    "lamp nudged after the chart": Fault((OBJECT, CLOSING), lambda f: f.light * (1 + 0.3 * f.xy[0])),
    "a shadow on the flat": Fault((FLAT,), lambda f: f.light * (1 - 0.5 * spot(f, -0.8, 0.5, 0.7))),
    "no flat, strong vignetting": Fault(LIT, lambda f: f.light * spot(f, 0, 0, 1.3), without=(FLAT,)),
    "chart upside down": Fault((CHART,), lambda f: np.roll(f.light[::-1, ::-1], (1, 1), (0, 1))),
    "reference in percent": Fault(header=with_reference(lambda chart: 100 * chart.values)),
    "reference of a faded chart": Fault(header=with_reference(lambda chart: 0.8 * chart.values + 0.04)),
    "reference 20 nm out": Fault(header=with_reference(lambda chart: np.roll(chart.values, 2, axis=1))),
    "varnish glare": Fault(
        LIT, lambda f: 0.5 * f.light + (f.role is OBJECT) * 0.45 * FULL * spot(f, 0.2, 0.1, 0.45)
    ),
    "light leaks into the darks": Fault((Role.DARK,), lambda f: f.light + 0.03 * FULL),
    "a shadow on half of one band": Fault(
        (OBJECT,), in_middle_band(lambda f: f.light * np.where(f.xy[0] < 0, 0.55, 1))
    ),
    "stray light in one band": Fault((OBJECT,), in_middle_band(lambda f: f.light + 0.1 * FULL)),
    "painting knocked during one band": Fault((OBJECT,), in_middle_band(turned)),
    "yellowed white tile": Fault((WHITE, CLOSING), lambda f: f.light * (0.75 + 0.25 * f.band / f.bands)),
    "lamp reddens after the chart": Fault(
        (OBJECT, CLOSING), lambda f: f.light * (0.8 + 0.2 * f.band / f.bands)
    ),
    "lamp flickers": Fault(
        LIT, lambda f: f.light * np.random.default_rng([LIT.index(f.role), f.band]).uniform(0.8, 1.1)
    ),
    "a mild tone curve": Fault(LIT, gamma(0.8)),
    "object 30 times underexposed": Fault((OBJECT,), times(1 / 30)),
    "chart duller than its reference": Fault(
        header=with_reference(
            lambda chart: (1.25 * chart.values - 0.25 * chart.values.mean(axis=1, keepdims=True)).clip(0.002)
        )
    ),
    "far too little light": Fault(LIT, starved),
    "shutter stuck for one band": Fault((OBJECT,), in_middle_band(times(0))),
    "one band exposed for twice as long": Fault((OBJECT,), lambda f: f.light * (2 if f.band == 0 else 1)),
    "object at twice the gain": Fault(LIT, lambda f: f.light * (1 if f.role is OBJECT else 0.5)),
    "everything out of focus": Fault(bench=defocus),
    "object's frames smoothed": Fault((OBJECT,), lambda f: blur(f.light, 3)),
    "a filter leaks infrared": Fault(bench=leak_infrared),
}

BLIND_SPOTS = {
    "a tone curve on the object alone": Fault((OBJECT,), gamma(1 / 2.2)),
    "room light on for the object": Fault(
        (OBJECT,), lambda f: f.light + 0.12 * FULL * (f.band / f.bands) ** 2
    ),
    "object out of focus": Fault(bench=defocus_the_object),
    "object alone dimmed by 20 %": Fault((OBJECT,), times(0.8)),
}
"""Faults that leave the frames of some other painting, so that only spots or a slanted edge can show them."""
