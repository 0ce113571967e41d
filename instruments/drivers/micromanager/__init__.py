"""The devices of a lab's own Micro-Manager configuration, through pymmcore-plus."""

from .camera import MicroManagerCamera
from .light import MicroManagerPresets, MicroManagerShutter, MicroManagerWheel
from .stages import MicroManagerEasel, MicroManagerFocus

__all__ = [
    "MicroManagerCamera",
    "MicroManagerEasel",
    "MicroManagerFocus",
    "MicroManagerPresets",
    "MicroManagerShutter",
    "MicroManagerWheel",
]
