"""Connecting a rig: its real devices, simulated ones, or a mixture."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from ..base import FilePath, InputError, SpectrarigError
from ..instruments import Device, InstrumentError, Lab, Operator, Request, SystemClock
from ..simulators import Bench, VirtualClock, simulated_devices
from .config.rig import CameraRig
from .config.session import Session, load_session
from .run.positioner import Station, make_station
from .simulation import make_bench


@dataclass(frozen=True)
class OpenRig:
    """`bench` is there if anything is simulated."""

    station: Station
    lab: Lab
    identities: dict[str, str]
    bench: Bench | None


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
    """Every fault is reported at once. On any way out the shutter is closed.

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
    stand_ins = simulated_devices(bench) if bench else {}

    with ExitStack() as stack:
        devices: dict[str, Device] = {}
        faults = []
        for kind, driver in drivers.items():
            try:
                devices[kind] = stack.enter_context(driver(lab) if driver else stand_ins[kind])
            except SpectrarigError as error:
                faults.append(str(error))
        identities = {kind: device.identity for kind, device in devices.items()}
        if faults:
            working = [f"The {kind} is connected: {identity}." for kind, identity in identities.items()]
            count = f"{len(faults)} of the rig's {len(drivers)} devices failed."
            raise InstrumentError("\n  ".join([count, *faults, *working]))
        station = make_station(session.rig, devices)
        station.check(session.positions)
        try:
            yield OpenRig(station, lab, identities, bench)
        except BaseException:
            station.halt()
            raise


def check(plan: FilePath, *, dry_run: bool = False, operator: Operator | None = None) -> dict[str, str]:
    """Load the plan and connect every device, moving nothing. Returns their identities, by kind."""
    with open_rig(load_session(plan), dry_run=dry_run, operator=operator) as rig:
        return rig.identities
