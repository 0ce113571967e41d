"""Byte-level emulators of the serial instruments, which move and measure on the shared bench."""

from .emulator import Emulator
from .grbl import GrblEmulator
from .misha import MishaEmulator
from .newport_esp import ESP300Emulator
from .newport_smc import SMC100Emulator
from .photo_research import PR655Emulator
from .protocol_emulator import plugged_in
from .thorlabs import FW102CEmulator, SC10Emulator

__all__ = [
    "ESP300Emulator",
    "Emulator",
    "FW102CEmulator",
    "GrblEmulator",
    "MishaEmulator",
    "PR655Emulator",
    "SC10Emulator",
    "SMC100Emulator",
    "plugged_in",
]
