"""Interfaces of the lab's devices. Drivers are in `instruments.drivers`, and are found by name."""

from .clock import Clock, SystemClock
from .detectors import BayerPattern, Camera, Detector, Exposure, Spectrometer
from .device import Device, InstrumentError, Lab
from .movers import Easel, Focus, Mover, RotationStage
from .operator import Operator, Request
from .selectors import FilterWheel, Lights, Presets, Selector, Setting
from .shutter import Shutter

__all__ = [
    "BayerPattern",
    "Camera",
    "Clock",
    "Detector",
    "Device",
    "Easel",
    "Exposure",
    "FilterWheel",
    "Focus",
    "InstrumentError",
    "Lab",
    "Lights",
    "Mover",
    "Operator",
    "Presets",
    "Request",
    "RotationStage",
    "Selector",
    "Setting",
    "Shutter",
    "Spectrometer",
    "SystemClock",
]
