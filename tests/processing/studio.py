"""Simulated rigs that capture a painting with a fault, and the true error of the result."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import tomli_w

from spectrarig.acquisition import capture, load_session, make_bench
from spectrarig.processing import calibrate, process, suggest_spots, verify
from spectrarig.simulators import FINE_NM, Scene
from spectrarig.spectra import Spectra, SpectrarigError, delta_e2000, resample
from spectrarig.spectra.colorimetry import xyz_to_lab, xyz_weights
from spectrarig.storage import open_result, open_scan
from spectrarig.storage.scan.writer import write_scan

from .spoilt_captures import BIAS, CHART, OBJECT, Fault, Frame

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


class Outcome(NamedTuple):
    """`status` is the verdict's, or "refused" with the error as its only cause. `error_de00` is the truth."""

    status: str
    causes: list
    error_de00: float
    verdict: object = None


class Studio:
    """One rig with one painting, captured cleanly once.

    With `spots`, each trial's scan loses its chart once the model is fitted, and so many spot spectra stand in.
    With `edge`, a card with a slanted edge hangs in the middle of the painting, and the verdict measures it.
    """

    def __init__(self, folder, rig="wheel", *, method="auto", scenes=None, seed=0, spots=0, edge=False):
        self.spots, self.edge, self._probed = spots, edge, {}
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
        if self.spots:
            try:
                model = model or calibrate(scan, self.folder / "trial-model.h5", method=self.method)
            except SpectrarigError as error:
                return Outcome("refused", [str(error)], np.nan)
            scan = self.without_chart(scan)
        return self.judge(scan, model)

    def without_chart(self, scan):
        path = self.folder / "trial-no-chart.h5"
        with open_scan(scan) as opened:
            readings = [each for each in opened.readings if each.role != CHART]
            write_scan(path, opened.header, ((each, opened.read(each)) for each in readings), len(readings))
        return path

    def probe(self, name="painting"):
        """The suggested spots on the clean capture and their true spectra, as options for `process`."""
        if name not in self._probed:
            result, scene = self.folder / f"unguided {name}.h5", self.bench.scene("object", name)
            process(self.scan, result, model=self.model, object_name=name, threads=1)
            spots = suggest_spots(result, self.spots or 8)
            self._probed[name] = {"spots": spots, "spot_spectra": true_spectra(result, scene, spots)}
        return self._probed[name]

    def judge(self, scan, model, name="painting"):
        result = self.folder / "trial-result.h5"
        result.unlink(missing_ok=True)
        options = {"model": model} if model else {"method": self.method}
        if self.spots:
            options |= self.probe(name)
        try:
            process(scan, result, object_name=name, threads=1, **options)
            with open_result(result) as opened:
                middle = (opened.shape[1] // 2 - 20, opened.shape[0] // 2 - 20, 40, 40)
            verdict = verify(result, edges=[middle] if self.edge else [])
        except SpectrarigError as error:
            return Outcome("refused", [str(error)], np.nan)
        causes = [check.name for check in verdict.checks if check.status in ("fail", "undecided")]
        return Outcome(verdict.status, causes, true_error(result, self.bench.scene("object", name)), verdict)

    def _capture(self, name, fault):
        bench = make_bench(load_session(self.plan))
        for target, scene in self.scenes.items():
            bench.set_scene("object", target, scene)
        if self.edge:
            bench.set_scene("object", "painting", with_slanted_edge(bench.scene("object", "painting")))
        if fault.bench:
            fault.bench(bench)
        capture(self.plan, self.folder / name, bench=bench)
        if fault.afterwards:
            fault.afterwards(self.plan, self.folder / name, bench)
        return bench, self.folder / name


def with_slanted_edge(scene):
    y, x = np.indices(scene.index.shape) - np.array(scene.index.shape)[:, None, None] / 2
    greys = np.linspace(0.04, 0.6, 17, dtype=scene.palette.dtype)[:, None].repeat(
        scene.palette.shape[1], axis=1
    )
    card = len(scene.palette) + np.rint(16 * np.clip(x - 0.09 * y + 0.5, 0, 1))
    index = np.where(np.maximum(abs(x), abs(y)) < 44, card, scene.index).astype(scene.index.dtype)
    return Scene(index, np.vstack([scene.palette, greys]))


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


def true_spectra(result_path, scene, spots):
    """What a perfect probe would measure at these places of the result."""
    placed = _compared(result_path, scene)[2]
    y, x = np.indices(scene.index.shape)
    centres = [placed @ [spot.x, spot.y, 1] for spot in spots]
    discs = [
        np.hypot(x - at[0], y - at[1]) <= spot.radius_px for at, spot in zip(centres, spots, strict=True)
    ]
    spectra = [scene.palette[scene.index[disc]].mean(axis=0) for disc in discs]
    return Spectra(tuple(spot.name for spot in spots), FINE_NM, np.array(spectra, float))


def _compared(result_path, scene):
    """The XYZ of the result and of the scene, and the map from the one's pixels to the other's."""
    with open_result(result_path) as result:
        weights = xyz_weights(result.wavelengths_nm, "D50")
        estimate = np.moveaxis(result.reflectance.project(slice(None), weights), 0, -1)
        colours = resample(scene.palette, FINE_NM, result.wavelengths_nm) @ weights
    truth = cv2.GaussianBlur(colours.astype(np.float32)[scene.index], (0, 0), 0.6)
    return estimate, truth, _placement(np.cbrt(estimate[..., 1]), np.cbrt(truth[..., 1]))


def true_error(result_path, scene, box_px=1):
    """The mean ΔE00 of the unmasked pixels, against the scene as a sharp lens would show it.

    With `box_px`, both are first averaged over so many pixels each way, which leaves out errors of fine detail.
    """
    estimate, truth, placed = _compared(result_path, scene)
    with open_result(result_path) as result:
        white, good = xyz_weights(result.wavelengths_nm, "D50").sum(axis=0), result.mask[:, :] == 0
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    truth = cv2.warpAffine(truth, placed, good.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    truth, estimate = (cv2.blur(each, (box_px, box_px)) for each in (truth, estimate))
    good = (good if good.any() else ~good)[4:-4:3, 4:-4:3]
    labs = (xyz_to_lab(each[4:-4:3, 4:-4:3][good], white) for each in (truth, estimate))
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
