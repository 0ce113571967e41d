"""Moved to `quality.frame_checks`."""

from ...storage import Check
from ...storage.capture_records import CaptureFigures
from ..quality.frame_checks import frame_checks
from ..quality.limits import load_limits


def capture_checks(figures: CaptureFigures) -> list[Check]:
    return frame_checks(figures, load_limits().require)
