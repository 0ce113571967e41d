"""The one loop that runs every capture: real or simulated, of either instrument, fresh or resumed."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby, pairwise, takewhile
from typing import TypeVar

from ...instruments import InstrumentError, Request
from ...storage import Reading, Role
from ...storage.scan.readings import REFERENCE_ROLES, Step
from ...storage.scan.writer import Entry, ScanWriter
from ..config.session import Session
from ..connect import OpenRig
from .monitor import Forecast, Monitor, Progress
from .recorder import Recorder
from .sampler import Sampler
from .sequence import Placement, latest_round, remaining_steps

Outcome = TypeVar("Outcome")

_TRIES = 3
_TRIALS_PER_SETUP = 2
_REQUESTS = {
    Role.WHITE: "Place the white tile.",
    Role.FLAT: "Place the flat board where the object will be, filling the frame.",
    Role.CHART: "Place the calibration chart.",
    Role.VERIFICATION: "Place the verification chart.",
    Role.GRID: "Place the grid target, flat and filling the frame.",
    Role.CLOSING_WHITE: "Place the white tile again, just as before, to measure drift.",
}


class Runner:
    """Takes the steps that a scan still lacks, prompting for each target and retrying passing faults."""

    def __init__(
        self, session: Session, rig: OpenRig, monitor: Monitor, taken: Sequence[Reading], retakes: set[Step]
    ) -> None:
        self._session, self._rig, self._monitor = session, rig, monitor
        self._clock = rig.lab.clock
        self._taken, self._retakes = list(taken), set(retakes)
        self._round = latest_round(taken)
        self._sampler = Sampler(session, rig, taken, monitor.warn)
        self._steps = deque(remaining_steps(session, taken, self._clock.now_s(), retakes))
        self._readings_done, self._busy_s = 0, 0.0

    def forecast(self, reading_bytes: int) -> Forecast:
        detector, policy = self._rig.detector, self._session.plan.exposure
        readings = self._remaining()
        exposure_s = max([policy.start_s, *policy.fixed_s.values()])
        each_s = (exposure_s + detector.readout_s) * (1 + detector.stale_readings)
        trials = _TRIALS_PER_SETUP * len(self._session.setups)
        travel_s = sum(
            self._rig.positioner.travel_s(a.position, b.position) for a, b in pairwise(self._steps)
        )
        switching_s = len(self._steps) * self._rig.illumination.switch_s
        return Forecast(
            readings,
            readings * reading_bytes,
            (readings + trials) * each_s + travel_s + switching_s,
            swaps=len(list(groupby(self._steps, Placement.of))),
            simulated_devices=self._rig.simulated,
        )

    def run(self, writer: ScanWriter) -> None:
        with Recorder(writer, self._acknowledge) as recorder:
            try:
                if self._steps:
                    self._retrying(self._rig.illumination.switch_off)
                    self._retrying(self._rig.positioner.home)
                    self._focus()
                while self._steps:
                    self._take_placement(recorder)
            except BaseException:
                # The object is made safe before anything waits for the disk.
                self._rig.make_safe()
                raise
        writer.append([], 0)

    def _focus(self) -> None:
        """Before the references, which hold only for the focus that they were taken at."""
        setups = self._sampler.autofocus.lacking
        target = next((each.step for each in self._steps if each.role not in REFERENCE_ROLES), None)
        if not setups or not target:
            return
        request = self._request(target)
        self._rig.lab.operator.ask(request._replace(text=f"{request.text} It is for focusing."))
        for setup in setups:
            self._stop_if_cancelled()
            self._retrying(partial(self._sampler.autofocus.find, setup, target))
        self._retrying(self._rig.illumination.switch_off)

    def _take_placement(self, recorder: Recorder) -> None:
        placement = Placement.of(self._steps[0])
        steps = list(takewhile(lambda step: Placement.of(step) == placement, self._steps))
        self._stop_if_cancelled()
        self._sampler.check_ahead(steps)
        self._rig.lab.operator.ask(self._request(steps[0].step))
        for step in steps:
            self._stop_if_cancelled()
            started_s = self._clock.now_s()
            entries = self._retrying(partial(self._sampler.take, step))
            self._retakes.discard(self._steps.popleft().step)
            self._busy_s += self._clock.now_s() - started_s
            self._readings_done += len(entries)
            for index, (reading, values) in enumerate(entries, 1):
                self._taken.append(reading._replace(row=len(self._taken)))
                self._round = self._round.after(reading)
                recorder.record((reading, values), self._remaining() + len(entries) - index)
        self._retrying(self._rig.illumination.switch_off)
        # Nobody is asked to take the painting down while its frames are only in memory.
        recorder.flush()

        now_s = self._clock.now_s()
        if placement.role not in REFERENCE_ROLES and self._round.has_expired(self._session, now_s):
            self._steps = deque(remaining_steps(self._session, self._taken, now_s, self._retakes))
        if placement.role is not Role.OBJECT and self._steps and self._steps[0].role is Role.OBJECT:
            self._monitor.references_stored()

    def _retrying(self, action: Callable[[], Outcome]) -> Outcome:
        for _ in range(_TRIES - 1):
            try:
                return action()
            except InstrumentError as error:
                if not error.retryable:
                    raise
                self._rig.positioner.halt()
                self._rig.illumination.forget()
                self._monitor.warn(f"{error} Trying again.")
        return action()

    def _request(self, step: Step) -> Request:
        spots = self._session.spots
        spot = f", spot {step.spot + 1} of {spots}" if spots > 1 else ""
        text = _REQUESTS.get(step.role) or self._session.placing.format(f"'{step.target}'{spot}")
        return Request(text, step.role, step.target, step.spot)

    def _remaining(self) -> int:
        return len(self._steps) + (self._sampler.darks_ahead(self._steps[0].round) if self._steps else 0)

    def _stop_if_cancelled(self) -> None:
        if self._monitor.cancelled:
            raise KeyboardInterrupt

    def _acknowledge(self, entries: list[Entry], done: int, planned: int) -> None:
        left_s = (planned - done) * self._busy_s / max(self._readings_done, 1)
        self._monitor.stored(Progress(entries, done, planned, left_s))
