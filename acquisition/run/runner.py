"""The one loop that runs every capture: real or simulated, camera or goniometer, fresh or resumed."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby, pairwise
from typing import TypeVar

from ...instruments import InstrumentError, Request
from ...storage import REFERENCE_ROLES, Entry, Reading, Role, ScanWriter
from ..config.session import Session
from ..connect import OpenRig
from .monitor import Forecast, Monitor, Progress
from .recorder import Recorder
from .sampler import Taker
from .sequence import references_expired, remaining_steps, subject_of

Outcome = TypeVar("Outcome")

_TRIES = 3
_REQUESTS = {
    Role.WHITE: "Place the white tile.",
    Role.FLAT: "Place the flat board where the object will be, filling the frame.",
    Role.CHART: "Place the calibration chart.",
    Role.VERIFICATION: "Place the verification chart.",
    Role.CLOSING_WHITE: "Place the white tile again, just as before, to measure drift.",
}


class Runner:
    def __init__(
        self,
        session: Session,
        rig: OpenRig,
        monitor: Monitor,
        taken: Sequence[Reading],
        retakes: Iterable[Reading],
    ) -> None:
        self._session, self._rig, self._monitor = session, rig, monitor
        self._clock = rig.lab.clock
        self._taken = list(taken)
        self._retakes = {step.key: step for step in retakes}
        self._taker = Taker(rig.station, session.plan, taken, monitor.warn)
        self._steps = deque(remaining_steps(session, taken, self._clock.now_s(), retakes))
        self._bands = [band for band in dict.fromkeys(step.position.setup for step in self._steps) if band]
        self._readings_done, self._busy_s = 0, 0.0

    def forecast(self, reading_bytes: int) -> Forecast:
        station, policy = self._rig.station, self._session.plan.exposure
        readings = self._remaining()
        exposure_s = max([policy.start_s, *policy.fixed_s.values()])
        each_s = (exposure_s + station.detector.readout_s) * (1 + station.detector.stale_readings)
        trials = 2 * len(self._bands)
        travel_s = sum(station.travel_s(start.position, end.position) for start, end in pairwise(self._steps))
        swaps = len(list(groupby(self._steps, subject_of)))
        duration_s = (readings + trials) * each_s + travel_s
        return Forecast(readings, readings * reading_bytes, duration_s, swaps, self._rig.bench is not None)

    def run(self, writer: ScanWriter) -> None:
        with Recorder(writer, self._acknowledge) as recorder:
            try:
                if self._steps:
                    self._retrying(partial(self._taker.set_shutter, False))
                    self._retrying(self._rig.station.prepare)
                while self._steps:
                    self._take_subject(recorder)
            except BaseException:
                # The subject is made safe before anything waits for the disk.
                self._make_safe()
                raise
        writer.append([], 0)

    def _take_subject(self, recorder: Recorder) -> None:
        first = self._steps[0]
        self._stop_if_cancelled()
        self._rig.lab.operator.ask(self._request(first))
        while self._steps and subject_of(self._steps[0]) == subject_of(first):
            self._stop_if_cancelled()
            started_s = self._clock.now_s()
            entries = self._retrying(partial(self._taker.take, self._steps[0]))
            self._retakes.pop(self._steps.popleft().key, None)
            self._busy_s += self._clock.now_s() - started_s
            self._readings_done += len(entries)
            for index, (reading, values) in enumerate(entries, 1):
                self._taken.append(reading._replace(row=len(self._taken)))
                recorder.record((reading, values), self._remaining() + len(entries) - index)
        self._retrying(partial(self._taker.set_shutter, False))
        # Nobody is asked to take the painting down while its frames are only in memory.
        recorder.flush()
        now_s = self._clock.now_s()
        if first.role not in REFERENCE_ROLES and references_expired(self._session, self._taken, now_s):
            self._steps = deque(remaining_steps(self._session, self._taken, now_s, self._retakes.values()))

    def _retrying(self, action: Callable[[], Outcome]) -> Outcome:
        for _ in range(_TRIES - 1):
            try:
                return action()
            except InstrumentError as error:
                if not error.retryable:
                    raise
                self._rig.station.halt()
                self._taker.shutter_open = None
                self._monitor.warn(f"{error} Trying again.")
        return action()

    def _make_safe(self) -> None:
        self._rig.station.halt()
        with suppress(InstrumentError):  # The shutter tries again, and reports, when it is let go.
            self._rig.station.shutter.ensure_closed()

    def _request(self, step: Reading) -> Request:
        spots = self._session.spots
        spot = f", spot {step.spot + 1} of {spots}" if spots > 1 else ""
        text = _REQUESTS.get(step.role, f"Place '{step.target}'{spot}.")
        return Request(text, step.role, step.target, step.spot)

    def _remaining(self) -> int:
        return len(self._steps) + (self._taker.darks_ahead(self._steps[0], self._bands) if self._steps else 0)

    def _stop_if_cancelled(self) -> None:
        if self._monitor.cancelled:
            raise KeyboardInterrupt

    def _acknowledge(self, entries: list[Entry], done: int, planned: int) -> None:
        left_s = (planned - done) * self._busy_s / max(self._readings_done, 1)
        self._monitor.stored(Progress(entries, done, planned, left_s))
