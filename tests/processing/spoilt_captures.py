"""Ways to spoil a simulated capture, and the true error of its result. benchmarks/verdicts.py runs them all."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import tomli_w

from spectrarig.acquisition import capture, load_session, make_bench
from spectrarig.processing import calibrate, process, verify
from spectrarig.simulators import FINE_NM
from spectrarig.spectra import SpectrarigError, delta_e2000, resample
from spectrarig.spectra.colorimetry import xyz_to_lab, xyz_weights
from spectrarig.storage import Role, open_result, open_scan
from spectrarig.storage.scan.writer import write_scan

OBJECT, CHART, WHITE, FLAT, CLOSING = Role.OBJECT, Role.CHART, Role.WHITE, Role.FLAT, Role.CLOSING_WHITE
LIT = (WHITE, FLAT, CHART, OBJECT, CLOSING)
BIAS, FULL = 197, 16383

_SIMULATED = {"driver": "simulated"}
_CAMERA = _SIMULATED | {"width_px": 360, "height_px": 240}
_WHEEL = {"camera": _CAMERA, "wheel": _SIMULATED, "shutter": _SIMULATED}
_FILTERS = [{"name": f"{370 + 60 * n}nm", "slot": n, "wavelength_nm": 370 + 60 * n} for n in range(1, 6)]
RIGS = {
    "wheel": _WHEEL | {"filters": _FILTERS},
    "LED": {
        "camera": _CAMERA,
        "lights": _SIMULATED,
        "bands": [{"name": f"{nm}nm", "light": nm} for nm in (420, 450, 500, 530, 560, 590, 630, 660)]
        + [{"name": "940nm", "light": 940, "use": "keep"}],
    },
    "dual-RGB": _WHEEL
    | {
        "camera": _CAMERA | {"bayer_pattern": "RGGB", "width_px": 480, "height_px": 320},
        "filters": [
            {"name": "cyan", "slot": 1, "wavelength_nm": 470, "width_nm": 140},
            {"name": "yellow", "slot": 2, "wavelength_nm": 640, "width_nm": 230},
        ],
    },
    "mosaic": _WHEEL
    | {
        "filters": _FILTERS,
        "easel": _SIMULATED | {"x_limits_mm": [-20, 900], "y_limits_mm": [-20, 900]},
        "optics": {"field_mm": [90, 60]},
        "simulation": {"stage_error_mm": 1, "rotation_deg": 0.3},
    },
}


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


class Outcome(NamedTuple):
    """`status` is the verdict's, or "refused" with the error as its only cause. `error_de00` is the truth."""

    status: str
    causes: list
    error_de00: float
    verdict: object = None


class Studio:
    """One rig with one painting, captured cleanly once."""

    def __init__(self, folder, rig="wheel", *, method="auto", scenes=None, seed=0):
        self.folder, self.method, self.scenes = Path(folder), method, scenes or {}
        size = {"size_mm": [150, 100]} if rig == "mosaic" else {}
        simulation = RIGS[rig].get("simulation", {}) | {"seed": seed}
        plan = {
            "rig": "rig.toml",
            "chart": {"reference": "colorchecker"},
            "references": {"dark_frames": 2},
            "objects": [{"name": name} | size for name in self.scenes or ["painting"]],
        }
        (self.folder / "rig.toml").write_text(tomli_w.dumps(RIGS[rig] | {"simulation": simulation}))
        self.plan = self.folder / "plan.toml"
        self.plan.write_text(tomli_w.dumps(plan))
        self.bench, self.scan = self._capture("clean.h5", Fault())

    @cached_property
    def model(self):
        return calibrate(self.scan, self.folder / "model.h5", method=self.method)

    def trial(self, fault):
        for path in self.folder.glob("trial-*"):
            path.unlink()
        source = self._capture("trial-capture.h5", fault)[1] if fault.bench else self.scan
        scan = rewritten(source, self.folder / "trial-scan.h5", fault)
        model = None
        if fault.saved_model and fault.without:
            clean_day = Fault(without=fault.without, header=fault.header)
            earlier = rewritten(self.scan, self.folder / "trial-earlier.h5", clean_day)
            model = calibrate(earlier, self.folder / "trial-model.h5", method=self.method)
        elif fault.saved_model or fault == Fault((OBJECT,), fault.edit):
            # With its chart and references untouched, the scan would only fit the same model again.
            model = self.model
        return self.judge(scan, model)

    def judge(self, scan, model, name="painting"):
        result = self.folder / "trial-result.h5"
        result.unlink(missing_ok=True)
        try:
            process(
                scan, result, model=model, method=None if model else self.method, object_name=name, threads=1
            )
        except SpectrarigError as error:
            return Outcome("refused", [str(error)], np.nan)
        verdict = verify(result)
        causes = [check.name for check in verdict.checks if check.status in ("fail", "undecided")]
        return Outcome(verdict.status, causes, true_error(result, self.bench.scene("object", name)), verdict)

    def _capture(self, name, fault):
        bench = make_bench(load_session(self.plan))
        for target, scene in self.scenes.items():
            bench.set_scene("object", target, scene)
        if fault.bench:
            fault.bench(bench)
        capture(self.plan, self.folder / name, bench=bench)
        if fault.afterwards:
            fault.afterwards(self.plan, self.folder / name, bench)
        return bench, self.folder / name


def rewritten(source, path, fault):
    with open_scan(source) as scan:
        setups = list(dict.fromkeys(band.setup_name for band in scan.header.bands if band.use == "estimate"))
        readings = [each for each in scan.readings if each.role not in (*fault.without, *fault.dropped)]

        def light_of(reading):
            return scan.read(reading).astype(np.float32) - BIAS

        def spoilt(reading):
            setup = reading.position.setup
            if reading.role not in fault.roles or (setup and setup not in setups):
                return fault.counts(light_of(reading))

            def seen_through(band):
                position = reading.position._replace(setup=setups[band])
                return light_of(
                    next(each for each in scan.current(reading.role) if each.position == position)
                )

            band = setups.index(setup) if setup else 0
            return fault.counts(
                fault.edit(Frame(reading.role, band, light_of(reading), len(setups), seen_through))
            )

        header = scan.header.model_copy(update=fault.header(scan.header) | fault.today(scan.header))
        write_scan(path, header, ((each, spoilt(each)) for each in readings), len(readings))
    return path


def true_error(result_path, scene):
    """The mean ΔE00 of the unmasked pixels, against the scene as a sharp lens would show it."""
    with open_result(result_path) as result:
        weights = xyz_weights(result.wavelengths_nm, "D50")
        estimate = np.moveaxis(result.reflectance.project(slice(None), weights), 0, -1)
        good = result.mask[:, :] == 0
        colours = resample(scene.palette, FINE_NM, result.wavelengths_nm) @ weights
    truth = cv2.GaussianBlur(colours.astype(np.float32)[scene.index], (0, 0), 0.6)
    placed = _placement(np.cbrt(estimate[..., 1]), np.cbrt(truth[..., 1]))
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    truth = cv2.warpAffine(truth, placed, good.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    good = (good if good.any() else ~good)[4:-4:3, 4:-4:3]
    labs = (xyz_to_lab(each[4:-4:3, 4:-4:3][good], weights.sum(axis=0)) for each in (truth, estimate))
    return float(delta_e2000(*labs).mean())


def _placement(estimate, truth, margin_px=40):
    """The affine map from the result's pixels to the scene's, fitted away from the result's ragged border."""
    middle = np.ascontiguousarray(estimate[margin_px:-margin_px, margin_px:-margin_px])
    x, y = cv2.minMaxLoc(cv2.matchTemplate(truth, middle, cv2.TM_CCOEFF_NORMED))[3]
    placed = np.array([[1, 0, x], [0, 1, y]], np.float32)
    enough = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-5)
    for sigma_px in (5, 0.8):
        smooth = (cv2.GaussianBlur(each, (0, 0), sigma_px) for each in (middle, truth))
        with suppress(cv2.error):
            placed = cv2.findTransformECC(*smooth, placed.copy(), cv2.MOTION_AFFINE, enough, None, 1)[1]
    placed[:, 2] -= placed[:, :2] @ [margin_px, margin_px]
    return placed
