"""Time, passed in so that a dry run need not wait for it."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Outcome = TypeVar("Outcome")


class Clock(ABC):
    @abstractmethod
    def now_s(self) -> float:
        """Unix time that never runs backwards."""

    @abstractmethod
    def sleep(self, duration_s: float) -> None: ...

    @abstractmethod
    def run_within(self, call: Callable[[], Outcome], deadline_s: float) -> Outcome:
        """Raise TimeoutError if `call` has not returned in time, even if it never will."""


class SystemClock(Clock):
    def __init__(self) -> None:
        self._epoch_s = time.time() - time.perf_counter()

    def now_s(self) -> float:
        return self._epoch_s + time.perf_counter()

    def sleep(self, duration_s: float) -> None:
        time.sleep(max(duration_s, 0))

    def run_within(self, call: Callable[[], Outcome], deadline_s: float) -> Outcome:
        outcome: Future[Outcome] = Future()

        def work() -> None:
            try:
                outcome.set_result(call())
            except BaseException as error:
                outcome.set_exception(error)

        # A vendor's library cannot be interrupted, so it blocks a thread that can be abandoned.
        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        end_s = self.now_s() + deadline_s
        while worker.is_alive() and self.now_s() < end_s:
            worker.join(0.05)  # Windows delivers Ctrl-C only between waits.
        return outcome.result(timeout=0)
