"""The Bench page's choices, and what the plan and the folder say of them."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePath
from typing import ClassVar, NamedTuple

from ....acquisition import GoniometerRig, Session, is_all_simulated, load_session
from ....acquisition.live import check_look
from ....base import InputError, some
from ....spectra import parse_geometry
from ....storage import Position, open_scan
from ..catalogue import Catalogue
from ..folder import File
from ..state import EXPECTED_ERRORS, State, View


class BenchState(State):
    """`position` is a band's name or an angle. With no `exposure_ms`, live view finds its own."""

    path: ClassVar = "/"
    resets: ClassVar = {
        "plan": ("position", "exposure_ms", "new_scan", "old_scan", "retake"),
        "old_scan": ("retake",),
    }

    plan: str = ""
    dry_run: bool = False
    position: str = ""
    exposure_ms: str = ""
    new_scan: str = ""
    old_scan: str = ""
    retake: str = ""
    skip_prompts: bool = False


class LiveSettings(NamedTuple):
    position: Position
    exposure_s: float | None


class StoredScan(NamedTuple):
    """A scan that was captured, and so can be continued."""

    objects: tuple[str, ...]
    frames_done: int
    frames_planned: int
    simulated: bool

    @property
    def is_complete(self) -> bool:
        return self.frames_done >= self.frames_planned


@dataclass(eq=False)
class BenchView(View[BenchState]):
    """`simulated` is true if any device is, and `all_simulated` if no real one will be addressed."""

    plans: list[str] = field(default_factory=list)
    session: Session | None = None
    all_simulated: bool = False
    about: str = ""
    unused_name: str = ""
    scans: dict[str, StoredScan] = field(default_factory=dict)
    """Those with the plan's objects, newest first."""


def load_bench(catalogue: Catalogue, state: BenchState) -> BenchView:
    folder = catalogue.folder
    view = BenchView(state, plans=catalogue.settings("plan"))
    view.settle(plan=state.plan or next(iter(view.plans), ""))
    if view.state.plan:
        with view.attempting():
            view.session = _session(folder.file(view.state.plan), catalogue.small_files)
    if (session := view.session) is None:
        return view
    view.all_simulated = is_all_simulated(session, state.dry_run)
    view.simulated = view.all_simulated or not all(session.drivers.values())
    view.about = _about(session)
    view.unused_name = folder.unused_name(f"{PurePath(view.state.plan).stem}-scan")

    first = _safe_position(session)
    view.settle(position=state.position or first)
    with view.attempting(position=first):
        live_settings(session, view.state.changed(exposure_ms=""))
    with view.attempting(exposure_ms=""):
        live_settings(session, view.state)

    objects = tuple(each.name for each in session.samples)
    for file in catalogue.stored_files("camera scan" if session.setups else "goniometer scan"):
        if (scan := stored_scan(file)) and scan.objects == objects:
            view.scans[file.name] = scan
    unfinished = (name for name, scan in view.scans.items() if not scan.is_complete)
    view.settle(old_scan=state.old_scan or next(unfinished, ""))
    return view


def live_settings(session: Session, state: BenchState) -> LiveSettings:
    """Refuses what the rig or the plan forbids."""
    position = next((each for each in session.positions if each.label == state.position), None)
    if position is None and isinstance(session.rig, GoniometerRig):
        position = Position(geometry=parse_geometry(state.position, session.rig.geometry.incidence_deg))
    try:
        exposure_s = float(state.exposure_ms.replace(",", ".")) / 1000 if state.exposure_ms.strip() else None
    except ValueError:
        raise InputError(
            f"'{state.exposure_ms}' is not an exposure. Type milliseconds, or nothing for an automatic one."
        ) from None
    settings = LiveSettings(position or Position(state.position), exposure_s)
    check_look(session, *settings)
    return settings


@lru_cache(10_000)
def stored_scan(file: File) -> StoredScan | None:
    """None for anything but a captured scan."""
    try:
        with open_scan(file.path) as scan:
            objects = tuple(each.name for each in scan.header.objects)
            stored = StoredScan(objects, scan.frames_done, scan.frames_planned, scan.header.simulated)
            return stored if scan.header.plan else None
    except EXPECTED_ERRORS:
        return None


@lru_cache(4)
def _session(plan: File, _named_files: frozenset[File]) -> Session:
    return load_session(plan.path)


def _safe_position(session: Session) -> str:
    """Where live view starts: at the first angle or visible band, and never under ultraviolet unasked."""
    harmless = (name for name, setup in session.setups.items() if not setup.is_ultraviolet)
    return next(harmless, session.positions[0].label)


def _about(session: Session) -> str:
    count = f"{len(session.positions)} {'setups' if session.setups else 'angles'}"
    samples = [
        f"{each.name} ({len(session.tiles[each.name])} tiles)" if each.name in session.tiles else each.name
        for each in session.samples
    ]
    return f"{session.rig.name}\n{count} · {some(samples, 3) or 'the chart alone'}".strip()
