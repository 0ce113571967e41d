"""Rig and plan files, connecting a rig, and running a capture."""

from .config.examples import init, write_short_plan
from .config.session import Session, load_session
from .connect import OpenRig, check, is_all_simulated, open_rig
from .importing import import_scan
from .live import LiveView, Sight, live_view
from .run.capturing import Captured, capture
from .run.monitor import Forecast, Monitor, Progress
from .simulation import make_bench

__all__ = [
    "Captured",
    "Forecast",
    "LiveView",
    "Monitor",
    "OpenRig",
    "Progress",
    "Session",
    "Sight",
    "capture",
    "check",
    "import_scan",
    "init",
    "is_all_simulated",
    "live_view",
    "load_session",
    "make_bench",
    "open_rig",
    "write_short_plan",
]
