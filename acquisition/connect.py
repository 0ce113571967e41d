"""Connecting a rig: its real devices, simulated ones, or a mixture."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import cast

from ..base import InputError, SpectrarigError
from ..instruments import (
    Camera,
    Detector,
    Device,
    Focus,
    InstrumentError,
    Lab,
    Operator,
    Request,
    Selector,
    SystemClock,
)
from ..simulators import Bench, VirtualClock
from ..simulators.devices import simulated_devices
from ..storage import Position
from .config.camera_rig import CameraRig
from .config.loading import PlanLike, load_session
from .config.session import Session
from .run.illumination import Illumination
from .run.positioner import Positioner
from .signals import endings_as_interrupts
from .simulation import make_bench


@dataclass(frozen=True)
class OpenRig:
    """A rig whose devices are connected. `bench` stands behind those named in `simulated`.

    `focus_range_mm` is where autofocus may search, if the rig has a focus stage.
    """

    detector: Detector
    positioner: Positioner
    illumination: Illumination
    lab: Lab
    identities: dict[str, str]
    bench: Bench | None
    simulated: tuple[str, ...]
    focus_range_mm: tuple[float, float] | None

    @property
    def colour_pattern(self) -> tuple[str, str] | None:
        pattern = self.detector.bayer_pattern if isinstance(self.detector, Camera) else ""
        return (pattern[:2], pattern[2:]) if pattern else None

    def make_safe(self) -> None:
        """Stop all motion and go dark, as far as the devices allow. Never raises."""
        self.positioner.halt()
        self.illumination.make_safe()


class _Relay(Operator):
    """Asks the person, if there is one, and then has the bench do the same."""

    def __init__(self, person: Operator | None, bench: Bench | None) -> None:
        self._operators = [each for each in (person, bench) if each is not None]

    def ask(self, request: Request) -> None:
        if not self._operators:
            raise InputError(f"Nobody is there to do this: {request.text} Pass an operator.")
        for operator in self._operators:
            operator.ask(request)


def is_all_simulated(session: Session, dry_run: bool) -> bool:
    """Whether a run would address no real device."""
    return dry_run or not any(session.drivers.values())


@contextmanager
def open_rig(
    session: Session,
    *,
    dry_run: bool = False,
    operator: Operator | None = None,
    bench: Bench | None = None,
    not_before_s: float = 0,
) -> Iterator[OpenRig]:
    """Every fault is reported at once. On any way out, motion stops and the light goes off.

    Pass a `bench` to share one with emulators, or to inject faults. `not_before_s` keeps a virtual clock
    from starting earlier than the scan that it resumes.
    """
    drivers = dict.fromkeys(session.drivers) if dry_run else session.drivers
    if bench is None and not all(drivers.values()):
        clock = SystemClock()
        is_virtual = is_all_simulated(session, dry_run) and not session.rig.simulation.real_time
        bench = make_bench(session, VirtualClock(max(clock.now_s(), not_before_s)) if is_virtual else clock)
    filters = session.rig.filters if isinstance(session.rig, CameraRig) else ()
    names = {each.slot: each.name for each in filters}
    lab = Lab(bench.clock if bench else SystemClock(), _Relay(operator, bench), names)
    simulated = simulated_devices(bench) if bench else {}

    with endings_as_interrupts(), ExitStack() as stack:
        devices: dict[str, Device] = {}
        faults = []
        for name, driver in drivers.items():
            try:
                device = driver(lab) if driver else simulated[name]
                device.name = name
                devices[name] = stack.enter_context(device)
            except SpectrarigError as error:
                faults.append(str(error))
        identities = {name: device.identity for name, device in devices.items()}
        if faults:
            working = [f"The {each.title} is connected: {each.identity}." for each in devices.values()]
            count = f"{len(faults)} of the rig's {len(drivers)} devices failed."
            raise InstrumentError("\n  ".join([count, *faults, *working]))
        rig = OpenRig(
            next(each for each in devices.values() if isinstance(each, Detector)),
            Positioner(session, devices),
            Illumination(session, devices, lab.clock),
            lab,
            identities,
            bench,
            tuple(name for name, driver in drivers.items() if driver is None),
            _focus_range_mm(session, devices.get("focus")),
        )
        _refuse_what_is_out_of_reach(session, rig, devices)
        try:
            yield rig
        except BaseException:
            rig.positioner.halt()
            raise


def check(plan: PlanLike, *, dry_run: bool = False, operator: Operator | None = None) -> dict[str, str]:
    """Load the plan and connect every device, moving nothing. Returns their identities, by name."""
    with open_rig(load_session(plan), dry_run=dry_run, operator=operator) as rig:
        return rig.identities


def _focus_range_mm(session: Session, focus: Device | None) -> tuple[float, float] | None:
    if not isinstance(focus, Focus) or not isinstance(session.rig, CameraRig):
        return None
    travel, (low_mm, high_mm) = session.rig.travel, focus.limits_mm
    return travel.focus_range_mm or (low_mm + travel.focus_backlash_mm, high_mm)


def _refuse_what_is_out_of_reach(session: Session, rig: OpenRig, devices: dict[str, Device]) -> None:
    for setup in session.setups.values():
        for name, setting in setup.settings.items():
            try:
                cast(Selector, devices[name]).check(setting)
            except InputError as error:
                raise InputError(f"{session.plan.rig_name}, '{setup.name}': {error}") from None
    focus_mm = [*(rig.focus_range_mm or ()), *(each.focus_mm for each in session.setups.values())]
    rig.positioner.check(
        [
            *session.positions,
            *(Position(tile=tile) for tiles in session.tiles.values() for tile in tiles),
            *(Position("the focus", focus_mm=each) for each in focus_mm),
        ]
    )
