"""Interfaces of the lab's devices. Drivers are in `instruments.drivers`, and are found by name."""

from .clock import Clock, SystemClock
from .detectors import Camera, Detector, Exposure, Spectrometer
from .device import Device, InstrumentError, Lab
from .movers import FilterWheel, RotationStage, Shutter
from .operator import Operator, Request

__all__ = [
    "Camera",
    "Clock",
    "Detector",
    "Device",
    "Exposure",
    "FilterWheel",
    "InstrumentError",
    "Lab",
    "Operator",
    "Request",
    "RotationStage",
    "Shutter",
    "Spectrometer",
    "SystemClock",
]
