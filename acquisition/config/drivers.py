"""Finding a driver by name, and checking its settings against its constructor."""

import inspect
from collections.abc import Callable
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from pydantic import Field, create_model

from ...base import InputError, suggest
from ...base.settings import Settings, check_settings
from ...instruments import Device, Lab
from ...simulators import PAPER_SHAPE
from .rig import DeviceTable

SIMULATED = "simulated"
_ENTRY_POINT_GROUP = "spectrarig.drivers"


class Sensor(Settings):
    """The settings of a simulated camera. A dry run borrows them from a real camera that has them too."""

    width_px: int = Field(PAPER_SHAPE[1], ge=48, le=20_000)
    height_px: int = Field(PAPER_SHAPE[0], ge=48, le=20_000)
    bit_depth: int = Field(default=14, ge=8, le=16)


def find_driver(kind: str, table: DeviceTable, rig_path: Path) -> Callable[[Lab], Device] | None:
    """What makes the device, or None if the bench is to supply it. No hardware is touched."""
    if table.driver.lower() == SIMULATED:
        check_settings(table.options, Sensor if kind == "camera" else Settings, rig_path, kind)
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
        name: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in inspect.signature(driver, eval_str=True).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY
    }
    options = check_settings(table.options, create_model(kind, __base__=Settings, **fields), rig_path, kind)
    return partial(driver, **dict(options))
