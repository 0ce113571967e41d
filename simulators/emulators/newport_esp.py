"""The Newport ESP300 or ESP301 controller, with a rotation stage on one axis."""

import re
from collections import deque

from ...instruments.drivers import NUMBER
from ..goniometer import GoniometerBench
from .emulator import Steps
from .stage import StageEmulator

_UNKNOWN_COMMAND, _NO_AXIS, _NO_VALUE = 6, 37, 38
_FOLLOWING_ERROR, _ABOVE_LIMIT, _BELOW_LIMIT, _NO_STAGE, _MOTOR_OFF = 3, 6, 7, 8, 13


class ESP300Emulator(StageEmulator):
    """An ESP controller. `unit` is 7 for degrees. With `echo`, it repeats each line as some units do."""

    def __init__(
        self, bench: GoniometerBench, axis: int = 1, *, unit: int = 7, echo: bool = False, name: str = "stage"
    ) -> None:
        super().__init__(bench, name)
        self._axis, self._unit, self._echo = axis, unit, echo
        self._errors: deque[int] = deque(maxlen=10)
        self._motor_on = self._stalls = False

    def _carry_out(self, command: str) -> Steps:
        if self._echo:
            yield f"{command}\r\n"
        for part in filter(None, "".join(command.upper().split()).split(";")):
            if self._stalls and not self._is_moving():
                self._motor_on = self._stalls = False
                self._refuse(_FOLLOWING_ERROR)
            if (answer := self._answer(part)) is not None:
                yield f"{answer}\r\n"

    def _answer(self, command: str) -> object:
        parts = re.fullmatch(r"(\d*)([A-Z]{2})(.*)", command)
        axis, name, value = parts.groups() if parts else ("", "", "")
        if name == "VE":
            return "ESP301 Version 3.0.1 6/1/99"
        if name in ("TE", "TB"):
            code = self._errors.popleft() if self._errors else 0
            return code if name == "TE" else f"{code}, 451322, {'ERROR' if code else 'NO ERROR DETECTED'}"
        if not axis:
            self._errors.append(_NO_AXIS if name else _UNKNOWN_COMMAND)
        elif int(axis) != self._axis:
            self._errors.append(100 * int(axis) + _NO_STAGE)
        elif (value == "?" or name == "TP") and name in (readings := self._readings()):
            return readings[name]
        else:
            self._act(name, value)
        return None

    def _readings(self) -> dict[str, object]:
        low, high = self._arm.limits[0]
        return {
            "ID": "URS100BCC",
            "SN": self._unit,
            "MO": int(self._motor_on),
            "MD": int(not self._is_moving()),
            "TP": f"{self._position_deg():.5f}",
            "SL": low,
            "SR": high,
            "VA": self._arm.speed_per_s,
        }

    def _act(self, name: str, value: str) -> None:
        if name in ("MO", "MF"):
            self._motor_on = name == "MO"
        elif name == "ST":
            self._stop()
            self._stalls = False
        elif name not in ("OR", "PA", "PR"):
            self._errors.append(_UNKNOWN_COMMAND)
        elif not self._motor_on:
            self._refuse(_MOTOR_OFF)
        elif name == "OR":
            self._home()
        elif not re.fullmatch(NUMBER, value):
            self._errors.append(_NO_VALUE)
        else:
            target_deg = float(value) + (self._position_deg() if name == "PR" else 0)
            low, high = self._arm.limits[0]
            if low <= target_deg <= high:
                self._stalls = not self._move(target_deg)
            else:
                self._refuse(_ABOVE_LIMIT if target_deg > high else _BELOW_LIMIT)

    def _refuse(self, code: int) -> None:
        self._errors.append(100 * self._axis + code)
