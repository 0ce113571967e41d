"""Drivers for real instruments. A rig file names them through the `spectrarig.drivers` entry points."""

from .serial_device import Baud, SerialDevice
from .transport import NUMBER, Dialect, SerialLink

__all__ = ["NUMBER", "Baud", "Dialect", "SerialDevice", "SerialLink"]
