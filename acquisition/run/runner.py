"""The one loop that runs every capture: real or simulated, of either instrument, fresh or resumed."""

import math
from collections import Counter, deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

from numpy.typing import NDArray

from ...instruments import InstrumentError, Request
from ...storage import Reading, Role
from ...storage.scan.readings import REFERENCE_ROLES
from ...storage.scan.writer import Entry, ScanWriter
from ..config.session import Session
from ..connect import OpenRig
from .monitor import Forecast, Monitor, Progress
from .overlap import OverlapCheck
from .recorder import Recorder
from .sampler import Sampler
from .sequence import Ledger, Placement, Shot, Visit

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
        self,
        session: Session,
        rig: OpenRig,
        monitor: Monitor,
        taken: Sequence[Reading],
        retakes: dict[Placement, set[Shot]],
        read_stored: Callable[[Reading], NDArray[Any]],
    ) -> None:
        self._session, self._rig, self._monitor = session, rig, monitor
        self._clock = rig.lab.clock
        self._ledger = Ledger(session, taken, retakes)
        self._overlap = OverlapCheck(session, taken, read_stored)
        self._sampler = Sampler(session, rig, taken, self._overlap, monitor.warn)
        self._readings_done, self._busy_s = 0, 0.0
        self._schedule()

    def abandoned_retake(self, taken: Sequence[Reading], readings_left: int) -> Placement | None:
        """What a retake was measuring when it was cut short, unless this run takes that again.

        A scan does not store which retakes were asked for, but it does count the readings that were to come.
        """
        if self._ledger.last_retaken is None:
            return None
        placement, shot = self._ledger.last_retaken
        if any(visit.placement == placement and shot in visit.shots for visit in self._visits):
            return None
        # With no retakes, and the references that were valid then.
        visits = Ledger(self._session, taken, {}).remaining_steps(now_s=-math.inf)
        return placement if readings_left > _count_steps(visits) + self._darks_ahead(visits) else None

    def forecast(self, reading_bytes: int) -> Forecast:
        detector, policy = self._rig.detector, self._session.plan.exposure
        readings = self._steps_left + self._darks_ahead(self._visits)
        exposure_s = max([policy.start_s, *policy.fixed_s.values()])
        each_s = (exposure_s + detector.readout_s) * (1 + detector.stale_readings)
        trials = _TRIALS_PER_SETUP * len(self._session.setups)
        moves = Counter(pairwise(position for visit in self._visits for position, _ in visit.shots))
        travel_s = sum(count * self._rig.positioner.travel_s(*move) for move, count in moves.items())
        switching_s = self._steps_left * self._rig.illumination.switch_s
        return Forecast(
            readings,
            readings * reading_bytes,
            (readings + trials) * each_s + travel_s + switching_s,
            swaps=len(self._visits),
            simulated_devices=self._rig.simulated,
        )

    def run(self, writer: ScanWriter) -> None:
        with Recorder(writer, self._acknowledge) as recorder:
            try:
                if self._visits:
                    self._retrying(self._rig.illumination.switch_off)
                    self._retrying(self._rig.positioner.home)
                    self._focus()
                while self._visits:
                    self._take_visit(recorder)
            except BaseException:
                # The object is made safe before anything waits for the disk.
                self._rig.make_safe()
                raise
        writer.append([], 0)

    def _schedule(self) -> None:
        self._visits = deque(self._ledger.remaining_steps(self._clock.now_s()))
        self._steps_left = _count_steps(self._visits)

    def _focus(self) -> None:
        """Before the references, which hold only for the focus that they were taken at."""
        setups = self._sampler.autofocus.lacking
        visit = next((each for each in self._visits if each.placement.role not in REFERENCE_ROLES), None)
        if not setups or not visit:
            return
        request = self._request(visit.placement)
        self._rig.lab.operator.ask(request._replace(text=f"{request.text} It is for focusing."))
        for setup in setups:
            self._stop_if_cancelled()
            self._retrying(partial(self._sampler.autofocus.find, setup, visit.placement.step(visit.shots[0])))
        self._retrying(self._rig.illumination.switch_off)

    def _take_visit(self, recorder: Recorder) -> None:
        visit = self._visits.popleft()
        steps, role = visit.steps(), visit.placement.role
        self._stop_if_cancelled()
        self._sampler.check_ahead(steps)
        self._rig.lab.operator.ask(self._request(visit.placement))
        self._prepare_tile_checks(steps)
        readings: list[Reading] = []
        for step in steps:
            self._stop_if_cancelled()
            started_s = self._clock.now_s()
            entries = self._retrying(partial(self._sampler.take, step))
            self._busy_s += self._clock.now_s() - started_s
            self._readings_done += len(entries)
            self._steps_left -= 1
            readings += [reading for reading, _ in entries]
            darks_left = self._sampler.darks_ahead(visit.round) if self._steps_left else 0
            recorder.record(entries, self._steps_left + darks_left)
        self._retrying(self._rig.illumination.switch_off)
        self._ledger.add(readings)
        # Nobody is asked to take the painting down while its frames are only in memory.
        recorder.flush()

        if role not in REFERENCE_ROLES and self._ledger.have_references_expired(self._clock.now_s()):
            self._schedule()
        if role is not Role.OBJECT and self._visits and self._visits[0].placement.role is Role.OBJECT:
            self._monitor.references_stored()

    def _prepare_tile_checks(self, steps: Sequence[Reading]) -> None:
        """Homing forgets any lost steps, so the moves before and after it agree only if neither stalled."""
        self._overlap.begin(steps)
        step = self._overlap.check_picture()
        if step and self._rig.positioner.can_home("easel"):
            self._overlap.keep_check_picture(step, self._retrying(partial(self._sampler.look, step)))
            self._retrying(partial(self._rig.positioner.home_again, "easel"))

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

    def _request(self, placement: Placement) -> Request:
        spots = self._session.spots
        spot = f", spot {placement.spot + 1} of {spots}" if spots > 1 else ""
        text = _REQUESTS.get(placement.role) or self._session.placing.format(f"'{placement.target}'{spot}")
        return Request(text, *placement)

    def _darks_ahead(self, visits: Sequence[Visit]) -> int:
        return self._sampler.darks_ahead(visits[0].round) if visits else 0

    def _stop_if_cancelled(self) -> None:
        if self._monitor.cancelled:
            raise KeyboardInterrupt

    def _acknowledge(self, entries: list[Entry], done: int, planned: int) -> None:
        left_s = (planned - done) * self._busy_s / max(self._readings_done, 1)
        self._monitor.stored(Progress(entries, done, planned, left_s))


def _count_steps(visits: Sequence[Visit]) -> int:
    return sum(len(each.shots) for each in visits)
