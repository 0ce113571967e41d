"""Rig and plan files, connecting a rig, and running a capture."""

from .capture import Captured, capture
from .connect import OpenRig, check, is_all_simulated, open_rig
from .examples import init, write_short_plan
from .importing import import_scan
from .monitor import Forecast, Monitor, Progress
from .session import Session, load_session
from .stand_in import make_bench

__all__ = [
    "Captured",
    "Forecast",
    "Monitor",
    "OpenRig",
    "Progress",
    "Session",
    "capture",
    "check",
    "import_scan",
    "init",
    "is_all_simulated",
    "load_session",
    "make_bench",
    "open_rig",
    "write_short_plan",
]
