"""Virtual time: a dry run takes moments, yet knows how long the real run would."""

import math
import time
from collections.abc import Callable

from ..instruments import Clock
from ..instruments.clock import Outcome


class VirtualClock(Clock):
    def __init__(self, start_s: float | None = None) -> None:
        self._now_s = time.time() if start_s is None else start_s
        self._deadline_s = math.inf

    def now_s(self) -> float:
        return self._now_s

    def sleep(self, duration_s: float) -> None:
        self._now_s = min(self._now_s + max(duration_s, 0), self._deadline_s)
        if self._now_s >= self._deadline_s:
            raise TimeoutError

    def run_within(self, call: Callable[[], Outcome], deadline_s: float) -> Outcome:
        self._deadline_s = self._now_s + deadline_s
        try:
            return call()
        finally:
            self._deadline_s = math.inf
