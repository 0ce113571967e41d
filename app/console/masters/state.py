"""The Masters page's choices, and what the database says of them."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import ClassVar

from ....processing.coatings import open_angles
from ....processing.masters import History, Master, MasterEntry, Match, open_masters
from ....storage import AngleResult
from ...commands.coatings.options import DEFAULT_DATABASE
from ..catalogue import Catalogue
from ..folder import File
from ..state import State, View


class MastersState(State):
    """`scan` and `panel` are a measurement to match against the masters, or to keep as one."""

    path: ClassVar = "/masters"
    resets: ClassVar = {
        "database": ("master", "lot"),
        "master": ("lot",),
        "scan": ("panel", "name"),
        "panel": ("name",),
    }

    database: str = ""
    master: str = ""
    lot: str = ""
    scan: str = ""
    panel: str = ""
    name: str = ""
    tolerances: str = ""
    operator: str = ""


@dataclass(eq=False)
class MastersView(View[MastersState]):
    databases: list[str] = field(default_factory=list)
    scans: list[str] = field(default_factory=list)
    tolerances: list[str] = field(default_factory=list)
    entries: list[MasterEntry] = field(default_factory=list)
    master: Master | None = None
    versions: list[MasterEntry] = field(default_factory=list)
    history: History | None = None
    panel_names: tuple[str, ...] = ()
    panel: AngleResult | None = None
    matches: list[Match] | None = None


def load_masters(catalogue: Catalogue, state: MastersState) -> MastersView:
    folder = catalogue.folder
    view = MastersView(
        state,
        databases=catalogue.names("database") or [DEFAULT_DATABASE.name],
        scans=catalogue.stored("goniometer result", "goniometer scan"),
        tolerances=catalogue.settings("tolerances"),
    )
    view.settle(database=state.database or view.databases[0])
    if state.scan:
        with view.attempting():
            panels = _panels(folder.file(state.scan))
            view.panel_names, view.simulated = panels.names, panels.simulated
            view.settle(panel=state.panel if state.panel in panels.names else panels.names[0])
            view.panel = panels.take([panels.names.index(view.state.panel)])
    with view.attempting():
        if (file := folder.file(view.state.database)).stamp:
            _load_database(file, view)
    return view


def _load_database(file: File, view: MastersView) -> None:
    view.entries = _entries(file)
    if name := view.state.master or next((each.name for each in view.entries), ""):
        view.master, view.versions, view.history = _master(file, name)
        view.settle(master=view.master.name)
        view.simulated |= view.master.panel.simulated
        if view.history.lots:
            view.settle(lot=view.state.lot or view.history.lots[-1].lot)
    if view.panel:
        with open_masters(file.path) as database:
            view.matches = database.match(view.panel)


@lru_cache(1)
def _panels(file: File) -> AngleResult:
    return open_angles(file.path)


@lru_cache(2)
def _entries(file: File) -> list[MasterEntry]:
    with open_masters(file.path) as database:
        return database.masters()


@lru_cache(2)
def _master(file: File, name: str) -> tuple[Master, list[MasterEntry], History]:
    with open_masters(file.path) as database:
        return database.get(name), database.versions(name), database.history(name)
