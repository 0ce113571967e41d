"""Image files into a camera scan."""

from .cubes import Signal
from .listing import ListedFile, read_frames_list
from .scan import write_camera_scan

__all__ = ["ListedFile", "Signal", "read_frames_list", "write_camera_scan"]
