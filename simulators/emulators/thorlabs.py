"""The Thorlabs FW102C or FW212C wheel, and the SC10 shutter controller."""

import math
from abc import abstractmethod
from collections.abc import Container

from ..bench import Bench
from ..easel import EaselBench
from ..faults import Fault
from .emulator import Emulator, Steps

_BETWEEN_SLOTS = 0


class _Prompting(Emulator):
    _settings: dict[str, int]
    _choices: dict[str, Container[int]]

    def _carry_out(self, command: str) -> Steps:
        yield f"{command}\r"
        name, _, value = command.partition("=")
        readable = self._settings | self._readings()
        if self._strikes(Fault.ERROR_CODE):
            yield _error("CMD_NOT_DEFINED")
        elif command.endswith("?") and command[:-1] in readable:
            yield f"{readable[command[:-1]]}\r"
        elif name not in self._choices:
            yield from self._act(command)
        elif value.isdecimal() and int(value) in self._choices[name]:
            yield from self._set(name, int(value))
        else:
            yield _error("CMD_ARG_INVALID")
        yield "> "

    @abstractmethod
    def _readings(self) -> dict[str, int | str]: ...

    def _set(self, name: str, value: int) -> Steps:
        self._settings[name] = value
        yield 0.0

    def _act(self, command: str) -> Steps:
        if command:
            yield _error("CMD_NOT_DEFINED")


def _error(name: str) -> str:
    return f"Command error {name}\n\r"


class FW102CEmulator(_Prompting):
    kind = "wheel"

    def __init__(self, bench: EaselBench) -> None:
        super().__init__(bench)
        self._bench = bench
        self._settings = {"speed": 1, "sensors": 1, "trig": 0}
        self._choices = {"pos": range(1, bench.slots + 1), **dict.fromkeys(self._settings, (0, 1))}

    def _readings(self) -> dict[str, int | str]:
        identity = "THORLABS FW102C/FW212C Filter Wheel version 1.07"
        return {"*idn": identity, "pcount": self._bench.slots, "pos": self._bench.slot}

    def _set(self, name: str, value: int) -> Steps:
        if name != "pos":
            yield from super()._set(name, value)
        elif value != self._bench.slot and not self._strikes(Fault.NO_MOVE):
            self._bench.slot = _BETWEEN_SLOTS
            yield math.inf if self._strikes(Fault.HANG) else self._bench.wheel_move_s
            self._bench.slot = value


class SC10Emulator(_Prompting):
    """An SC10, whose blades move only in manual mode. Set `interlocked` to keep them shut."""

    kind = "shutter"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.interlocked = False
        self._bench = bench
        self._settings = {"mode": 2, "open": 100, "shut": 100, "rep": 1, "trig": 0}
        times_ms = range(1_000_000)
        self._choices = {
            "mode": range(1, 6),
            "open": times_ms,
            "shut": times_ms,
            "rep": range(1, 100),
            "trig": (0, 1),
        }

    def _readings(self) -> dict[str, int | str]:
        identity, is_open = "THORLABS SC10 VERSION 1.07", self._bench.shutter_open
        states = {"ens": int(is_open), "closed": int(not is_open), "interlock": int(self.interlocked)}
        return {"id": identity, "*idn": identity, **states}

    def _act(self, command: str) -> Steps:
        if command != "ens":
            yield from super()._act(command)
        elif self._strikes(Fault.HANG):
            yield math.inf
        elif not self._strikes(Fault.NO_MOVE):
            may_open = self._settings["mode"] == 1 and not self.interlocked
            self._bench.shutter_open = may_open and not self._bench.shutter_open
