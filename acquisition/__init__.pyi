from .config.camera_rig import CameraRig
from .config.examples import init, write_short_plan
from .config.goniometer_rig import GoniometerRig
from .config.loading import load_session
from .config.plan import CoatingsPlan, PaintingPlan
from .config.session import Session
from .connect import check, is_all_simulated
from .importing import import_scan
from .live import live_view
from .run.capturing import capture
from .run.monitor import Forecast, Monitor, Progress
from .simulation import make_bench

__all__ = [
    "CameraRig",
    "CoatingsPlan",
    "Forecast",
    "GoniometerRig",
    "Monitor",
    "PaintingPlan",
    "Progress",
    "Session",
    "capture",
    "check",
    "import_scan",
    "init",
    "is_all_simulated",
    "live_view",
    "load_session",
    "make_bench",
    "write_short_plan",
]
