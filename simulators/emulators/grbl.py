"""A Grbl 1.1 controller whose X and Y axes move the bench's easel."""

import math
import re
from collections.abc import Mapping

import numpy as np

from ...instruments.drivers import NUMBER
from ...spectra import Floats
from ..easel import EaselBench
from ..faults import Fault
from .emulator import Emulator, Steps

_BANNER = "\r\nGrbl 1.1h ['$' for help]\r\n"
_SETTINGS = {
    0: 10,
    1: 255,
    10: 1,
    13: 0,
    20: 1,
    21: 1,
    22: 1,
    23: 0,
    24: 25.0,
    25: 3000.0,
    27: 1.0,
    **{
        first + axis: value
        for first, value in {100: 80.0, 110: 6000.0, 120: 100.0, 130: 1000.0}.items()
        for axis in range(3)
    },
}
_INVALID, _NO_HOMING, _NOT_IDLE, _LOCKED, _TOO_FAR, _UNSUPPORTED, _NO_FEED = 3, 5, 8, 9, 15, 20, 22
_HARD_LIMIT, _SOFT_LIMIT, _RESET_IN_MOTION, _HOMING_RESET, _NO_SWITCH = 1, 2, 3, 6, 9
_REPORTS_PER_OFFSET = 10
_POLL_S = 0.01


class GrblEmulator(Emulator):
    """Grbl just after it is switched on: it counts from zero, wherever the easel is.

    `settings` replaces some of its `$` settings, which start with homing and limits on and 1 m of travel.
    It knows jogs, and enough G-code for straight moves. An injected ERROR_CODE trips a limit switch.
    """

    kind = "easel"
    command_pattern = r"([^\r\n]*)[\r\n]"

    def __init__(self, bench: EaselBench, settings: Mapping[int, float] | None = None) -> None:
        super().__init__(bench)
        self.settings = _SETTINGS | dict(settings or {})
        self.work_offset_mm = (-30.0, -20.0)
        self.lines: list[str] = []
        """Every line that it has been sent."""
        self._motor = bench.axes["easel"]
        self._motor.home = (-self.settings[27],) * 2
        self._feed_mm_per_min, self._reports, self._state = 0.0, 0, "Idle"
        self._hung = self._halted = False
        self.restart()

    def restart(self) -> None:
        """Lose power for a moment."""
        self._motor.stop()
        self._zero_mm = np.array(self._motor.position())
        self._state = "Alarm" if self.settings[22] else "Idle"
        self._steps = self._greet()

    def write(self, data: bytes) -> None:
        for character in data.decode("latin-1"):
            if character == "\x85":
                if self._state == "Jog":
                    self._stop()
            elif character == "\x18":
                self._reset()
            elif character == "?":
                if self._state != "Home":
                    self._commands.append("?")
            else:
                super().write(character.encode("latin-1"))

    def _stop(self) -> None:
        self._motor.stop()
        self._hung = False

    def _reset(self) -> None:
        self._settle()
        alarm = {"Jog": _RESET_IN_MOTION, "Run": _RESET_IN_MOTION, "Home": _HOMING_RESET}.get(self._state)
        self._stop()
        self._commands.clear()
        self._state = "Alarm" if alarm else self._state
        self._typed, self._halted, self._busy_until_s = "", False, -math.inf
        self._steps = self._greet(alarm)

    def _greet(self, alarm: int | None = None) -> Steps:
        self._reports = 0
        if alarm:
            yield f"ALARM:{alarm}\r\n"
        yield _BANNER
        if self._state == "Alarm":
            yield "[MSG:'$H'|'$X' to unlock]\r\n"

    def _settle(self) -> None:
        if self._state in ("Jog", "Run") and not (self._hung or self._motor.is_moving()):
            self._state = "Idle"

    def _carry_out(self, command: str) -> Steps:
        if self._halted:
            return
        self._settle()
        if command == "?":
            yield self._report()
            return
        self.lines.append(command)
        line = "".join(command.upper().split())
        if line.startswith("$J="):
            yield from self._move(line[3:], "Jog") if self._state in ("Idle", "Jog") else [_error(_NOT_IDLE)]
        elif line.startswith("$"):
            yield from self._system_command(line)
        elif line and self._state in ("Alarm", "Jog"):
            yield _error(_LOCKED)
        else:
            while self._motor.is_moving() and line:
                yield _POLL_S
            yield from self._move(line, "Run")

    def _report(self) -> str:
        def point(place_mm: object) -> str:
            scale, digits = (25.4, 4) if self.settings[13] else (1, 3)
            return ",".join(f"{each / scale + 0.0:.{digits}f}" for each in (*np.asarray(place_mm), 0))

        place_mm = self._place_mm()
        is_machine = int(self.settings[10]) & 1
        place = f"MPos:{point(place_mm)}" if is_machine else f"WPos:{point(place_mm - self.work_offset_mm)}"
        offset = "" if self._reports % _REPORTS_PER_OFFSET else f"|WCO:{point(self.work_offset_mm)}"
        self._reports += 1
        return f"<{self._state}|{place}|FS:0,0{offset}>\r\n"

    def _place_mm(self) -> Floats:
        return np.asarray(self._motor.position() - self._zero_mm)

    def _system_command(self, line: str) -> Steps:
        if line == "$G":
            yield f"[GC:G0 G54 G17 G21 G90 G94 M5 M9 T0 F{self._feed_mm_per_min:g} S0]\r\nok\r\n"
        elif line == "$$" and self._state != "Run":
            yield "".join(f"${number}={value}\r\n" for number, value in self.settings.items()) + "ok\r\n"
        elif self._state not in ("Idle", "Alarm"):
            yield _error(_NOT_IDLE)
        elif line == "$I":
            yield "[VER:1.1h.20190830:]\r\n[OPT:V,15,128]\r\nok\r\n"
        elif line == "$#":
            yield "[G54:{:.3f},{:.3f},0.000]\r\nok\r\n".format(*self.work_offset_mm)
        elif line == "$X":
            self._state = "Idle"
            yield "[MSG:Caution: Unlocked]\r\nok\r\n"
        elif line == "$H":
            yield from self._home() if self.settings[22] else [_error(_NO_HOMING)]
        else:
            yield _error(_INVALID)

    def _home(self) -> Steps:
        self._state = "Home"
        if self._strikes(Fault.NO_MOVE):
            yield 1.0
            self._state = "Alarm"
            yield f"ALARM:{_NO_SWITCH}\r\nok\r\n"
            yield from self._greet()
            return
        self._motor.speed_per_s = self.settings[25] / 60
        self._motor.start_homing()
        yield self._motor.remaining_s() + 1
        self._state, self._zero_mm = "Idle", np.zeros(2)
        yield "ok\r\n"

    def _move(self, line: str, state: str) -> Steps:
        words = re.findall(rf"([A-Z])({NUMBER})", line)
        codes = {float(value) for letter, value in words if letter == "G"}
        values = {letter: float(value) for letter, value in words}
        if "".join(map("".join, words)) != line or not codes <= {0, 1, 4, 21, 53, 54, 90, 91}:
            yield _error(_UNSUPPORTED)
            return
        target_mm = self._target_mm(codes, values)
        feed = (
            self.settings[110]
            if 0 in codes
            else values.get("F", 0 if state == "Jog" else self._feed_mm_per_min)
        )
        is_within = all(-self.settings[130 + axis] <= each <= 0 for axis, each in enumerate(target_mm))
        if not values.keys() & {"X", "Y"}:
            yield "ok\r\n"
        elif not feed:
            yield _error(_NO_FEED)
        elif self.settings[20] and not is_within:
            yield _error(_TOO_FAR) if state == "Jog" else self._halt(_SOFT_LIMIT)
        elif self._strikes(Fault.ERROR_CODE):
            yield "ok\r\n"
            yield self._halt(_HARD_LIMIT)
        else:
            self._state, self._hung = state, self._strikes(Fault.HANG)
            self._feed_mm_per_min = feed if state == "Run" else self._feed_mm_per_min
            self._motor.speed_per_s = min(feed, self.settings[110]) / 60
            if not self._hung and not self._strikes(Fault.NO_MOVE):
                start = self._motor.stall if self._strikes(Fault.STALL) else self._motor.start_move
                start(*(target_mm + self._zero_mm).tolist())
            yield "ok\r\n"

    def _target_mm(self, codes: set[float], values: dict[str, float]) -> Floats:
        """In machine coordinates, and in whole steps."""
        target_mm = self._place_mm()
        origin_mm = (0, 0) if 53 in codes else target_mm.copy() if 91 in codes else self.work_offset_mm
        for axis, letter in enumerate("XY"):
            if letter in values:
                steps_per_mm = self.settings[100 + axis]
                target_mm[axis] = round((origin_mm[axis] + values[letter]) * steps_per_mm) / steps_per_mm
        return target_mm

    def _halt(self, alarm: int) -> str:
        """After these alarms it answers nothing until it is reset."""
        self._stop()
        self._state, self._halted = "Alarm", True
        return f"ALARM:{alarm}\r\n[MSG:Reset to continue]\r\n"


def _error(code: int) -> str:
    return f"error:{code}\r\n"
