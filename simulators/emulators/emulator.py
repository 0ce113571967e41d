"""What emulators share: commands carried out in order and in the bench's time, and faults on the wire."""

import math
import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from typing import ClassVar, TypeAlias

import numpy as np

from ..bench import Bench
from ..faults import Fault

Steps: TypeAlias = Iterator[str | float]
"""What a device does about a command: each step is text to send, or seconds to be busy."""

_LATENCY_S = 0.002
_SPLIT_GAP_S = 0.06
# These protocols have no checksum, so noise that turns one digit into another is beyond any driver.
_NOISE = [chr(code) for code in range(256) if not chr(code).isdigit()]


class Emulator(ABC):
    """A device's end of the cable. It has no thread: it catches up with the clock whenever it is read.

    Each command is one chance for each fault of the wire. `late_s` is how late a late reply is.
    """

    kind: ClassVar[str]
    command_pattern: ClassVar[str] = r"([^\r]*)\r"

    def __init__(self, bench: Bench, name: str = "") -> None:
        self.name = name or self.kind
        self.late_s = 2.5
        self.unplugged = False
        self.clock, self._faults = bench.clock, bench.faults
        self._random = np.random.default_rng(bench.seed)
        self._typed = ""
        self._commands: deque[str] = deque()
        self._steps: Steps = iter(())
        self._busy_until_s = -math.inf

    def write(self, data: bytes) -> None:
        self._typed += data.decode("latin-1")
        while command := re.match(self.command_pattern, self._typed):
            self._commands.append(command[1] or command[0].strip())
            self._typed = self._typed[command.end() :]

    def read(self) -> bytes:
        """What the device has sent since the last call."""
        sent = ""
        while not self.unplugged and self.busy_s == 0:
            step = next(self._steps, None)
            if isinstance(step, str):
                sent += step
            elif step is not None:
                self._busy_until_s = self.clock.now_s() + step
            elif self._commands:
                self._steps = self._with_faults(self._commands.popleft())
            else:
                break
        return sent.encode("latin-1")

    @property
    def busy_s(self) -> float:
        """How long until it takes its next step; zero if it is idle."""
        return max(self._busy_until_s - self.clock.now_s(), 0)

    def _strikes(self, fault: Fault) -> bool:
        return self._faults.strikes(self.name, fault)

    def _with_faults(self, command: str) -> Steps:
        self.unplugged = self._strikes(Fault.UNPLUGGED)
        lost, late, garbled, split = map(
            self._strikes, (Fault.NO_REPLY, Fault.LATE_REPLY, Fault.GARBAGE, Fault.SPLIT_REPLY)
        )
        yield 0.0
        # The command is still carried out, which is the harder case: a toggle must not be sent again.
        for step in self._carry_out(command):
            if not isinstance(step, str):
                yield step
            elif not lost:
                yield self.late_s if late else _LATENCY_S
                late = False
                text = self._garbled(step) if garbled else step
                cut = self._random.integers(len(text)) if split else 0
                yield from (text[:cut], _SPLIT_GAP_S if split else 0.0, text[cut:])

    def _garbled(self, text: str) -> str:
        start = self._random.integers(len(text))
        return text[:start] + "\xff" + "".join(self._random.choice(_NOISE, 3)) + text[start + 2 :]

    @abstractmethod
    def _carry_out(self, command: str) -> Steps: ...
