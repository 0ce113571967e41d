"""An easel on the X and Y axes of a Grbl 1.1 controller.

Grbl counts the steps that it sends and cannot see a stall, so only the picture confirms a move. Moves are
jogs, the one kind that can be braked without losing the position. No alarm is unlocked and no setting written.
"""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ...base.settings import RelativePath
from ...base.units import MM_PER_INCH
from ..device import InstrumentError, Lab
from ..movers import Easel, Limits, Speed
from ..operator import Request
from .serial_device import BOOT_S, Baud, SerialDevice
from .transport import NUMBER, Dialect

_CANCEL_JOG, _RESET = "\x85", "\x18"
_PARSING_S = 0.05
"""A cancel is ignored until the jog before it has been parsed, which takes less than this."""
_BANNER = r"Grbl \d[ -~]*"
_POINT = rf"{NUMBER}(?:,{NUMBER})+"
_STATUS = rf"<(?P<state>[A-Za-z]+)(?::\d)?\|(?P<frame>[MW])Pos:(?P<point>{_POINT})(?:\|[ -;=?-~]*)?>"
_REPORTS_PER_OFFSET = 31
"""The work offset comes in at least one of this many reports."""
_HOMING_GRACE_S = 30.0

# Settings by number. Each axis has its own from the last three on.
_INCHES, _HOMING, _HOMING_DIRECTION, _SEEK_MM_PER_MIN = 13, 22, 23, 25
_STEPS_PER_MM, _FASTEST_MM_PER_MIN, _ACCELERATION, _TRAVEL_MM = 100, 110, 120, 130

_ALARMS = {
    "1": "a limit switch was hit",
    "2": "a target was beyond its soft limits",
    "3": "it was reset while moving",
    "6": "homing was interrupted",
    "7": "the door opened during homing",
    "8": "a home switch did not release",
    "9": "a home switch was not found",
}
_REFUSALS = {
    "5": "homing is off",
    "8": "it is not idle",
    "9": "it is locked",
    "15": "that is beyond its travel",
}


class _Status(NamedTuple):
    state: str
    place_mm: tuple[float, float]


class GrblEasel(SerialDevice, Easel):
    """A Grbl easel. Places and limits are machine coordinates, which usually run from minus the travel to 0."""

    dialect = Dialect(
        115_200,
        "\n",
        "\r\n",
        # Unlike `$I`, these are answered during a jog.
        (("$G", r"\[GC:[ -~]*\]\r\nok"), ("$$", r"\$13\d=[\d.]+\r\nok")),
        chatter=rf"(?:\[MSG:[ -~]*\]|ALARM:\d+|{_BANNER})\r\n",
        reply_s=2.0,
    )
    reads_back = False
    poll_s = 0.2  # Grbl asks for at most five reports a second.

    def __init__(
        self,
        lab: Lab,
        *,
        port: str,
        x_limits_mm: Limits,
        y_limits_mm: Limits,
        speed_mm_per_s: Speed = 10.0,
        baud: Baud | None = None,
        transcript: RelativePath | None = None,
    ) -> None:
        super().__init__(lab, port=port, baud=baud, transcript=transcript)
        self.x_limits_mm, self.y_limits_mm, self.speed_mm_per_s = x_limits_mm, y_limits_mm, speed_mm_per_s

    def _identify(self) -> str:
        self._homed = self._seeking = self._jog_unanswered = False
        self._resting_mm: tuple[float, float] | None = None
        self._offset: list[float] | None = None
        self._heard, self._reported_s = "", -math.inf
        self.lab.clock.sleep(BOOT_S)
        build = " ".join(self._listing("$I", r"\[[ -~]*\]"))
        if not (version := re.search(r"\[VER:(1\.1\w*)", build)):
            raise self.fault(f"on {self._port} calls itself {build!r}, not Grbl 1.1. Correct its port.")
        lines = (line[1:].split("=") for line in self._listing("$$", rf"\$\d+={NUMBER}"))
        self._settings = {int(number): float(value) for number, value in lines}
        self._adopt_settings(zero_at_home=bool(re.search(r"\[OPT:[^,\]]*Z", build)))
        self.link.listener = self._hear
        return f"Grbl {version[1]}"

    def _adopt_settings(self, zero_at_home: bool) -> None:
        for axis, (name, (low, high)) in enumerate({"x": self.x_limits_mm, "y": self.y_limits_mm}.items()):
            travel_mm = self._setting(_TRAVEL_MM + axis)
            rises = zero_at_home and int(self._setting(_HOMING_DIRECTION)) >> axis & 1
            first, last = (0.0, travel_mm) if rises else (-travel_mm, 0.0)
            if self._setting(_HOMING) and not first <= low <= high <= last:
                raise self.fault(
                    f"travels from {first:g} to {last:g} mm in {name}, so it cannot reach {low:g} to {high:g}. "
                    f"Correct {name}_limits_mm, which are machine coordinates."
                )
            self.speed_mm_per_s = min(self.speed_mm_per_s, self._setting(_FASTEST_MM_PER_MIN + axis) / 60)
            self.tolerance_mm = max(self.tolerance_mm, 1 / self._setting(_STEPS_PER_MM + axis))
        self.has_home_switch = bool(self._setting(_HOMING))
        gentlest = min(self._setting(_ACCELERATION + axis) for axis in (0, 1))
        self.grace_s = Easel.grace_s + self.speed_mm_per_s / gentlest

    def _setting(self, number: int) -> float:
        if number not in self._settings:
            raise self.fault(f"does not list its setting ${number}. It needs Grbl 1.1.")
        return self._settings[number]

    def position(self) -> tuple[float, float]:
        return self._status().place_mm

    def is_homed(self) -> bool:
        """Grbl cannot say, so only a homing since it was connected counts."""
        return self._homed

    def move_to(self, target: tuple[float, float]) -> tuple[float, float]:
        self.check(target)
        if not self._homed:
            raise self.fault("has not been homed, so its limits mean nothing. Home it first.")
        return super().move_to(target)

    def confirm(self, target: tuple[float, float]) -> tuple[float, float]:
        try:
            return super().confirm(target)
        except InstrumentError as error:
            self._homed &= error.retryable  # A restart during the move would look just like this.
            raise

    def stop(self) -> None:
        if self._seeking:  # Nothing but a reset stops a search, and it leaves an alarm.
            self._seeking = False
            self.link.send(_RESET, end="")
        self.link.send(_CANCEL_JOG, end="")
        if self._jog_unanswered:
            self._jog_unanswered = False
            self.lab.clock.sleep(_PARSING_S)
            self.link.send(_CANCEL_JOG, end="")

    def _start_move(self, target: tuple[float, float]) -> None:
        self._resting_mm, self._jog_unanswered = None, True
        self._command(f"$J=G21 G90 G53 X{target[0]:.3f} Y{target[1]:.3f} F{60 * self.speed_mm_per_s:.1f}")
        self._jog_unanswered = False

    def _start_homing(self) -> None:
        self._homed, self._resting_mm = False, None
        if self.has_home_switch:
            travel_mm = sum(self._settings.get(_TRAVEL_MM + axis, 0) for axis in range(3))
            self._seeking = True
            self._command("$H", 2 * 60 * travel_mm / self._setting(_SEEK_MM_PER_MIN) + _HOMING_GRACE_S)
            self._seeking = False
        else:
            place = self._words(self.position())
            self.lab.operator.ask(Request(f"The easel has no home switches. Put it at {place} by hand."))
        # A failed search is answered with "ok" too.
        if (state := self._status().state) != "Idle":
            raise self.fault(f"is in its {state} state after homing. Check its home switches.")
        self._homed = True

    def _is_moving(self) -> bool:
        state = self._status().state
        if state not in ("Idle", "Jog"):
            self._homed = False
            raise self.fault(f"is in its {state} state. Put right the cause, then switch it off and on.")
        return state == "Jog"

    def _status(self) -> _Status:
        for _ in range(_REPORTS_PER_OFFSET):
            report = self._report()
            if offset := re.search(rf"\|WCO:({_POINT})", report[0]):
                self._offset = _numbers(offset[1])
            if shift := [0.0, 0.0] if report["frame"] == "M" else self._offset:
                break
        else:
            raise self.fault("reports work coordinates without their offset. Set $10=1 in it.")
        scale = MM_PER_INCH if self._setting(_INCHES) else 1
        x, y, *_others = _numbers(report["point"])
        status = _Status(report["state"], ((x + shift[0]) * scale, (y + shift[1]) * scale))
        self._require_continuity(status)
        return status

    def _require_continuity(self, status: _Status) -> None:
        """A restart zeroes the position, and its banner may have been lost."""
        before_mm, self._resting_mm = self._resting_mm, status.place_mm if status.state == "Idle" else None
        if before_mm and math.dist(before_mm, status.place_mm) > self.tolerance_mm:
            self._homed = False
            raise self.fault("changed its position unasked, and must be homed again. Check its power.")

    def _report(self) -> re.Match[str]:
        clock = self.lab.clock
        clock.sleep(self._reported_s + self.poll_s - clock.now_s())
        self._reported_s = clock.now_s()
        with self._raising_alarms():
            return self.link.ask("?", _STATUS, end="")

    def _command(self, command: str, deadline_s: float | None = None) -> None:
        with self._raising_alarms(), self.link.exchange(command, deadline_s) as expect:
            code = expect(r"ok|error:(\d+)")[1]
        if code:
            reason = _REFUSALS.get(code, "see its manual")
            raise self.fault(f"refused {command!r} with error {code}: {reason}. Check its settings.")

    def _listing(self, query: str, line: str) -> list[str]:
        lines = []
        with self.link.exchange(query) as expect:
            while (reply := expect(rf"ok|error:\d+|{line}")[0]) != "ok":
                if reply.startswith("error"):
                    raise self.fault(f"refused {query!r} with {reply}. Switch it off and on.")
                lines.append(reply)
        return lines

    def _hear(self, text: str) -> None:
        self._heard += text

    @contextmanager
    def _raising_alarms(self) -> Iterator[None]:
        """Report an alarm or a restart in place of whatever it caused, such as silence."""
        try:
            yield
        finally:
            lines, _, self._heard = self._heard.rpartition("\n")
            if news := re.search(rf"ALARM:(\d+)|{_BANNER}", lines):
                self._homed = self._seeking = False
                if not news[1]:
                    raise self.fault("restarted, and must be homed again. Check its power and cable.")
                raise self.fault(
                    f"raised alarm {news[1]}: {_ALARMS.get(news[1], 'see its manual')}. Check that it is clear "
                    "of the painting, then switch it off and on."
                )


def _numbers(text: str) -> list[float]:
    return [float(each) for each in text.split(",")]
