"""Finding a driver by name, and checking its settings against its constructor."""

import inspect
from collections.abc import Callable
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from pydantic import Field, create_model

from ...base import InputError, suggest
from ...base.settings import Model, Settings, check_settings
from ...instruments import BayerPattern, Device, Lab
from ...instruments.movers import Limits
from ...simulators.easel import PAPER_SHAPE
from .rig import DeviceTable, Rig

SIMULATED = "simulated"
_ENTRY_POINT_GROUP = "spectrarig.drivers"
_KINDS = {"lamp_stage": "stage"}
"""The devices whose name in a rig is not their drivers' kind."""


class CameraSettings(Settings):
    width_px: int = Field(default=PAPER_SHAPE[1], ge=48, le=20_000)
    height_px: int = Field(default=PAPER_SHAPE[0], ge=48, le=20_000)
    bit_depth: int = Field(default=14, ge=8, le=16)
    bayer_pattern: BayerPattern = ""


class EaselSettings(Settings):
    x_limits_mm: Limits = (-2000, 2000)
    y_limits_mm: Limits = (-2000, 2000)


class FocusSettings(Settings):
    limits_mm: Limits = (-2, 2)


_SIMULATED_SETTINGS: dict[str, type[Settings]] = {
    "camera": CameraSettings,
    "easel": EaselSettings,
    "focus": FocusSettings,
}


def borrow_settings(table: DeviceTable, model: type[Model], rig_name: str, name: str) -> Model:
    """A simulated device's settings, from the table of a real one that has some of them."""
    stated = {key: value for key, value in table.options.items() if key in model.model_fields}
    return check_settings(stated, model, Path(rig_name), name)


def find_drivers(rig: Rig, rig_name: str) -> dict[str, Callable[[Lab], Device] | None]:
    """What makes each device, or None if the bench is to supply it. No hardware is touched."""
    return {name: _find_driver(name, table, Path(rig_name)) for name, table in rig.devices.items()}


def _find_driver(name: str, table: DeviceTable, rig_path: Path) -> Callable[[Lab], Device] | None:
    kind = _KINDS.get(name, name)
    if table.driver.lower() == SIMULATED:
        check_settings(table.options, _SIMULATED_SETTINGS.get(name, Settings), rig_path, name)
        return None
    offered = {
        point.name.removeprefix(f"{kind}."): point
        for point in entry_points(group=_ENTRY_POINT_GROUP)
        if point.name.startswith(f"{kind}.")
    }
    if table.driver.lower() not in offered:
        raise InputError(
            f"{rig_path}: there is no {kind} driver '{table.driver}'. "
            + suggest(table.driver, [SIMULATED, *offered])
        )
    driver = offered[table.driver.lower()].load()
    fields: dict[str, Any] = {
        key: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
        for key, parameter in inspect.signature(driver, eval_str=True).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY
    }
    options = check_settings(table.options, create_model(kind, __base__=Settings, **fields), rig_path, name)
    return partial(driver, **dict(options))
