"""Building the simulated bench that matches a rig and plan."""

import numpy as np

from ..base import InputError
from ..instruments import Clock
from ..simulators import FINE_NM, Bench, EaselBench, GoniometerBench
from ..simulators.optics import assumed_lamp, assumed_sensor, colour_sensor, fluorescence_response, led
from ..spectra import Floats, Geometry, Spectra
from ..spectra.optics import band_pass
from .config.camera_rig import CameraRig, Setup
from .config.drivers import CameraSettings, EaselSettings, FocusSettings, borrow_settings
from .config.goniometer_rig import GoniometerRig
from .config.optics import multiply, stated_curves
from .config.session import Session

_SET_AT_CONSTRUCTION = {"seed", "real_time", "misalignment_px", "radial_px", "focus_spread_mm"}
_ASSUMED_CENTRES_NM = (430, 670)
_ASSUMED_WIDTH_NM = 70
_ASSUMED_LED_WIDTH_NM = 25


def make_bench(session: Session, clock: Clock | None = None) -> Bench:
    """A simulated bench that shows the plan's charts and white tile, through the rig's optics if it has them."""
    rig = session.rig
    if isinstance(rig, CameraRig):
        bench: Bench = _camera_bench(session, rig, clock)
    else:
        assert isinstance(rig, GoniometerRig)
        bench = _goniometer_bench(session, rig, clock)
    for name, value in rig.simulation.model_dump(exclude=_SET_AT_CONSTRUCTION, exclude_none=True).items():
        setattr(bench, name, value)
    return bench


def white_certificate(bench: Bench | None, session: Session) -> Spectra | None:
    """The simulated tile comes with its certificate, as a real one would."""
    if isinstance(bench, GoniometerBench):
        return bench.white_certificate([each.geometry for each in session.positions if each.geometry])
    return bench.white if isinstance(bench, EaselBench) else None


def _camera_bench(session: Session, rig: CameraRig, clock: Clock | None) -> EaselBench:
    camera = borrow_settings(rig.camera, CameraSettings, session.plan.rig_name, "camera")
    filters, lamps, sensor = _curves(rig, is_colour=bool(camera.bayer_pattern))
    setups, system = list(rig.setups), multiply(list(rig.setups), filters, lamps, sensor, FINE_NM).values
    if known := session.spectra.get("system"):
        system = np.array([np.interp(FINE_NM, known.wavelengths_nm, row, 0, 0) for row in known.values])
    shape = (3, len(FINE_NM)) if camera.bayer_pattern else (len(FINE_NM),)
    if system.size != len(setups) * np.prod(shape):
        raise InputError(
            f"{session.plan.rig_name}: [optics] and [camera] disagree on whether the sensor sees colour. "
            "A colour camera has a bayer_pattern, and curves for red, green and blue."
        )
    bench = EaselBench(
        (camera.height_px, camera.width_px),
        dict(zip(setups, system.reshape(-1, *shape), strict=True)),
        setups={name: setup.settings for name, setup in rig.setups.items()},
        bayer_pattern=camera.bayer_pattern,
        has_shutter=rig.shutter is not None,
        bit_depth=camera.bit_depth,
        misalignment_px=rig.simulation.misalignment_px,
        radial_px=rig.simulation.radial_px,
        focus_spread_mm=rig.simulation.focus_spread_mm,
        clock=clock,
        seed=rig.simulation.seed,
    )
    passes, lights, sites = (
        each.resampled(FINE_NM, hold_ends=True).values for each in (filters, lamps, sensor)
    )
    for row, name in enumerate(setups):
        bench.fluorescence[name] = fluorescence_response(lights[row], (passes[row] * sites).reshape(shape))
    bench.charts = {role: (session.spectra[role], grid) for role, grid in session.grids.items()}
    bench.white = session.spectra.get("white", bench.white)
    _set_travel(bench, session, rig)
    return bench


def _curves(rig: CameraRig, *, is_colour: bool) -> tuple[Spectra, Spectra, Spectra]:
    """Each setup's filter and lamp, and the sensor. What the rig does not state is assumed."""
    stated, setups = stated_curves(rig), list(rig.setups.values())
    centres_nm = np.linspace(*_ASSUMED_CENTRES_NM, len(setups))
    filters, lamps = zip(*map(_assumed_filter_and_lamp, setups, centres_nm), strict=True)

    def assumed(values: Floats) -> Spectra:
        return Spectra(tuple(map(str, range(len(values)))), FINE_NM, values, "the simulator")

    return (
        stated.filters if stated.filters and rig.wheel else assumed(np.array(filters)),
        stated.lamps or assumed(np.array(lamps)),
        stated.sensor or assumed(colour_sensor() if is_colour else assumed_sensor()[None]),
    )


def _assumed_filter_and_lamp(setup: Setup, spare_nm: float) -> tuple[Floats, Floats]:
    clear, centre_nm = np.ones(len(FINE_NM)), setup.wavelength_nm or spare_nm
    if "lights" not in setup.settings:
        if not setup.settings:
            return clear, assumed_lamp()
        width_nm = setup.width_nm or (setup.filter.width_nm if setup.filter else _ASSUMED_WIDTH_NM)
        return band_pass(FINE_NM, centre_nm, width_nm), assumed_lamp()
    lamp = led(setup.light_nm or centre_nm, setup.width_nm or _ASSUMED_LED_WIDTH_NM)
    if setup.filter and setup.filter.wavelength_nm:
        return band_pass(FINE_NM, setup.filter.wavelength_nm, setup.filter.width_nm), lamp
    return clear, lamp


def _set_travel(bench: EaselBench, session: Session, rig: CameraRig) -> None:
    """A dry run keeps the real devices' limits, so that it refuses what they would."""
    if rig.easel:
        easel = borrow_settings(rig.easel, EaselSettings, session.plan.rig_name, "easel")
        bench.axes["easel"].limits = (easel.x_limits_mm, easel.y_limits_mm)
    if rig.focus:
        limits_mm = borrow_settings(rig.focus, FocusSettings, session.plan.rig_name, "focus").limits_mm
        bench.axes["focus"].limits = (limits_mm,)
        middle_mm = sum(rig.travel.focus_range_mm or limits_mm) / 2
        for name, setup in rig.setups.items():
            found_mm = middle_mm + bench.best_focus_mm[name]
            bench.best_focus_mm[name] = found_mm if setup.focus_mm is None else setup.focus_mm
    if session.tiles and (field_mm := rig.optics.field_mm):
        corners_mm = [(tile.x_mm or 0, tile.y_mm or 0) for tiles in session.tiles.values() for tile in tiles]
        width_mm, height_mm = np.add(np.max(corners_mm, axis=0), field_mm).tolist()
        bench.painting_mm, bench.pixels_per_mm = (width_mm, height_mm), bench.shape[1] / field_mm[0]
        bench.corner_mm, bench.easel_signs = rig.travel.origin_mm, rig.travel.signs


def _goniometer_bench(session: Session, rig: GoniometerRig, clock: Clock | None) -> GoniometerBench:
    arms = rig.geometry
    bench = GoniometerBench(
        arms.incidence_deg,
        stage_offset_deg=arms.stage_offset_deg,
        stage_reversed=arms.stage_reversed,
        lamp_offset_deg=arms.lamp_offset_deg,
        lamp_reversed=arms.lamp_reversed,
        clock=clock,
        seed=rig.simulation.seed,
    )
    if rig.stage is None:
        bench.arm.put(arms.stage_deg(Geometry(arms.view_deg)))
    if white := session.spectra.get("white"):
        bench.white = (white, [each.geometry for each in session.positions if each.geometry][: len(white)])
    return bench
