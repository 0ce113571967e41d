"""Building the simulated bench that matches a rig and plan."""

import numpy as np

from ..base.settings import check_settings
from ..instruments import Clock
from ..simulators import FINE_NM, Bench, EaselBench, GoniometerBench
from ..simulators.bench import bell
from ..simulators.easel import assumed_lamp, assumed_sensor
from ..spectra import Floats, resample
from .config.drivers import Sensor
from .config.rig import CameraRig, GoniometerRig
from .config.session import Session


def make_bench(session: Session, clock: Clock | None = None) -> Bench:
    """The bench shows the plan's own charts and white tile, through the rig's own optics where it has them."""
    rig = session.rig
    if isinstance(rig, CameraRig):
        bench: Bench = _easel(session, rig, clock)
    else:
        assert isinstance(rig, GoniometerRig)
        bench = _goniometer(session, rig, clock)
    for name in ("lamp_drift_per_hour", "light_leak", "readout_s", "wheel_move_s"):
        if (value := getattr(rig.simulation, name)) is not None:
            setattr(bench, name, value)
    return bench


def _easel(session: Session, rig: CameraRig, clock: Clock | None) -> EaselBench:
    stated = {key: value for key, value in rig.camera.options.items() if key in Sensor.model_fields}
    sensor = check_settings(stated, Sensor, session.plan.rig, "camera")
    bench = EaselBench(
        (sensor.height_px, sensor.width_px),
        dict(zip((each.slot for each in rig.filters), _system(session, rig), strict=True)),
        bit_depth=sensor.bit_depth,
        misalignment_px=rig.simulation.misalignment_px,
        clock=clock,
        seed=rig.simulation.seed,
    )
    bench.charts = {role: (session.spectra[role], grid) for role, grid in session.grids.items()}
    bench.white = session.spectra.get("white", bench.white)
    return bench


def _system(session: Session, rig: CameraRig) -> Floats:
    if known := session.spectra.get("system"):
        return np.array([np.interp(FINE_NM, known.wavelengths_nm, row, 0, 0) for row in known.values])
    if rig.optics.filters:
        curves = rig.optics.filters.read("transmittance")
        rows = curves.values[[curves.row_of(each.name) for each in rig.filters]]
        passes = resample(rows, curves.wavelengths_nm, FINE_NM, hold_ends=True)
    else:
        evenly_nm = np.linspace(430, 670, len(rig.filters))
        pairs = zip(rig.filters, evenly_nm, strict=True)
        passes = np.array([bell(FINE_NM, each.wavelength_nm or nm, each.width_nm) for each, nm in pairs])
    for source, assumed in ((rig.optics.lamp, assumed_lamp), (rig.optics.sensor, assumed_sensor)):
        passes = passes * (
            source.read("emission").resampled(FINE_NM, hold_ends=True).values[0] if source else assumed()
        )
    return passes


def _goniometer(session: Session, rig: GoniometerRig, clock: Clock | None) -> GoniometerBench:
    bench = GoniometerBench(
        rig.geometry.incidence_deg,
        stage_offset_deg=rig.geometry.stage_offset_deg,
        stage_reversed=rig.geometry.stage_reversed,
        clock=clock,
        seed=rig.simulation.seed,
    )
    if white := session.spectra.get("white"):
        bench.white = (
            white,
            np.array([each.geometry.view_deg for each in session.positions if each.geometry])[: len(white)],
        )
    return bench
