"""The curves that a camera's rig names, as each band's sensitivity."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...spectra import Floats, Spectra
from ...spectra.optics import OPTICS_NM, band_sensitivities
from ...storage.images import CHANNELS
from .camera_rig import CameraRig


class Curves(NamedTuple):
    """A rig's curves. `filters` and `lamps` have a row for each setup; `sensor` one, or those of `CHANNELS`."""

    filters: Spectra | None
    lamps: Spectra | None
    sensor: Spectra | None


def band_names(setups: list[str], *, is_colour: bool) -> list[str]:
    """A colour camera's setup gives three bands."""
    return [f"{name} {channel}" for name in setups for channel in CHANNELS] if is_colour else setups


def stated_curves(rig: CameraRig) -> Curves:
    optics, setups = rig.optics, rig.setups
    filters = lamps = sensor = None
    if not rig.wheel:
        filters = Spectra(
            tuple(setups), OPTICS_NM, np.ones((len(setups), len(OPTICS_NM))), "the rig's lights"
        )
    elif optics.filters:
        names = [each.filter.name for each in setups.values() if each.filter]
        filters = _rows(optics.filters.read("transmittance"), names)
    if optics.lamp:
        lamps = optics.lamp.read("emission")
        lamps = lamps.take([0] * len(setups)) if len(lamps) == 1 else _rows(lamps, list(setups))
    if optics.sensor:
        sensor = optics.sensor.read("emission")
        sensor = _rows(sensor, list(CHANNELS)) if len(sensor) == 3 else sensor.single("a grey sensor")
    return Curves(filters, lamps, sensor)


def known_sensitivities(rig: CameraRig) -> Spectra | None:
    """F with a row for each band, if the rig gives all that it takes."""
    setups = list(rig.setups)
    if rig.optics.system:
        system = rig.optics.system.read("emission")
        colours = band_names(setups, is_colour=True)
        return band_sensitivities(_rows(system, colours if colours[0] in system.names else setups))
    filters, lamps, sensor = stated_curves(rig)
    return multiply(setups, filters, lamps, sensor) if filters and lamps and sensor else None


def multiply(
    setups: list[str], filters: Spectra, lamps: Spectra, sensor: Spectra, wavelengths_nm: Floats | None = None
) -> Spectra:
    """Each setup's curves with each of the sensor's. On a given grid, curves are held beyond their ends."""
    setup_rows, sensor_rows = (each.ravel().tolist() for each in np.indices((len(setups), len(sensor))))
    return band_sensitivities(
        replace(filters.take(setup_rows), names=tuple(band_names(setups, is_colour=len(sensor) > 1))),
        lamps.take(setup_rows),
        sensor.take(sensor_rows),
        wavelengths_nm=wavelengths_nm,
        hold_ends=wavelengths_nm is not None,
    )


def _rows(table: Spectra, names: list[str]) -> Spectra:
    return table.take([table.row_of(name) for name in names])
