"""The Newport SMC100 or CONEX-CC controller."""

import re
from enum import IntEnum

from ...instruments.drivers import NUMBER
from ..goniometer import GoniometerBench
from .emulator import Steps
from .stage import StageEmulator

_FOLLOWING_ERROR = 0x0020


class _State(IntEnum):
    RESET = 0x0A
    HOMING_FAILED = 0x0B
    HOMING = 0x1E
    MOVING = 0x28
    HOMED = 0x32
    MOVED = 0x33
    ENABLED = 0x34
    DISABLED = 0x3C
    STALLED = 0x3D


_NOT_REFERENCED, _DISABLED, _READY, _HOMING, _MOVING = "HJKLM"
_REFUSALS = {
    **dict.fromkeys((_State.RESET, _State.HOMING_FAILED), _NOT_REFERENCED),
    **dict.fromkeys((_State.DISABLED, _State.STALLED), _DISABLED),
    **dict.fromkeys((_State.HOMED, _State.MOVED, _State.ENABLED), _READY),
    _State.HOMING: _HOMING,
    _State.MOVING: _MOVING,
}
"""The error letter for a command that the state does not allow."""


class SMC100Emulator(StageEmulator):
    command_pattern = r"([^\n]*)\n"

    def __init__(
        self, bench: GoniometerBench, address: int = 1, *, conex: bool = False, name: str = "stage"
    ) -> None:
        super().__init__(bench, name)
        self._address = address
        self._version = " CONEX-CC 2.0.1" if conex else " SMC_CC - Controller-driver version  3. 1. 2"
        self._state = _State.HOMED if self._arm.homed else _State.RESET
        self._target_deg, self._stalls = self._position_deg(), False
        self._fault_bits, self._error = 0, "@"

    def _carry_out(self, command: str) -> Steps:
        parts = re.fullmatch(r"(\d*)([A-Z]{2})(.*)", "".join(command.upper().split()))
        if parts is None:
            self._error = "A" if command.strip() else self._error
            return
        address, name, value = parts.groups()
        if int(address or 0) == self._address or (name == "ST" and not address):
            self._settle()
            if (answer := self._answer(name, value)) is not None:
                yield f"{self._address}{name}{answer}\r\n"
            else:
                self._error = self._act(name, value) or self._error

    def _settle(self) -> None:
        if self._is_moving():
            return
        if self._state is _State.HOMING:
            self._state = _State.HOMED if self._arm.homed else _State.HOMING_FAILED
        elif self._state is _State.MOVING:
            self._state = _State.STALLED if self._stalls else _State.MOVED
            self._fault_bits |= _FOLLOWING_ERROR if self._stalls else 0

    def _answer(self, name: str, value: str) -> str | None:
        low, high = self._arm.limits[0]
        match name, value:
            case "VE", "" | "?":
                return self._version
            case "ID", "?":
                return "URS100BCC_PN:EMULATED"
            case "TS", "" | "?":
                bits, self._fault_bits = self._fault_bits, 0
                return f"{bits:04X}{self._state:02X}"
            case "TE", "" | "?":
                error, self._error = self._error, "@"
                return error
            case "TB", _:
                return f"{value} Command not carried out"
            case "TP" | "TH", "" | "?":
                return f"{round(self._position_deg() if name == 'TP' else self._target_deg, 4):.8g}"
            case "SL" | "SR" | "VA", "?":
                return str({"SL": low, "SR": high, "VA": self._arm.speed_per_s}[name])
        return None

    def _act(self, name: str, value: str) -> str | None:
        """Returns the error letter, if there is one."""
        refusal = _REFUSALS[self._state]
        if name == "RS":
            self._stop()
            self._state, self._arm.homed = _State.RESET, False
        elif name == "ST" and refusal != _NOT_REFERENCED:
            self._stop()
            self._stalls = False
        elif name == "OR" and refusal == _NOT_REFERENCED:
            self._home()
            self._state = _State.HOMING
        elif name == "MM" and refusal in (_READY, _DISABLED):
            self._state = _State.ENABLED if value == "1" else _State.DISABLED
        elif name in ("PA", "PR") and refusal == _READY:
            if not re.fullmatch(NUMBER, value):
                return "C"
            target_deg = float(value) + (self._target_deg if name == "PR" else 0)
            low, high = self._arm.limits[0]
            if not low <= target_deg <= high:
                return "G"
            self._target_deg, self._state = target_deg, _State.MOVING
            self._stalls = not self._move(target_deg)
        else:
            return refusal if name in ("ST", "OR", "MM", "PA", "PR") else "A"
        return None
