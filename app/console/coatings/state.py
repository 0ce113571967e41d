"""The Coatings page's choices, and the colours and verdicts that follow from them."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import ClassVar, NamedTuple

from ....base import InputError
from ....base.threads import Progress
from ....processing import coatings
from ....processing.coatings import ColourTravel, Review, Verification
from ....processing.coatings.verification.lots import known_instrument_state, verify_lots
from ....processing.masters import open_masters
from ...commands.coatings.options import DEFAULT_DATABASE
from ..catalogue import Catalogue
from ..folder import File, Folder
from ..state import State, View


class CoatingsState(State):
    """With no `master_file`, the master is one of the panels; that file may be a database of masters.

    `judged` is true once verdicts are asked for. `lot` and `operator` are for recording them.
    """

    path: ClassVar = "/coatings"
    resets: ClassVar = {
        "file": ("panel", "master_file", "master", "judged", "lot"),
        "master_file": ("master", "tolerances", "judged"),
        **dict.fromkeys(("model", "master", "tolerances"), ("judged",)),
    }

    file: str = ""
    model: str = ""
    panel: str = ""
    master_file: str = ""
    master: str = ""
    tolerances: str = ""
    judged: bool = False
    lot: str = ""
    operator: str = ""


class Judged(NamedTuple):
    """`travel` holds the judged panels' colours, under the illuminant and observer of the tolerances."""

    verification: Verification
    travel: ColourTravel


@dataclass(eq=False)
class CoatingsView(View[CoatingsState]):
    files: list[str] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    tolerances: list[str] = field(default_factory=list)
    databases: list[str] = field(default_factory=list)
    masters: tuple[str, ...] = ()
    review: Review | None = None
    judged: Judged | None = None

    @property
    def uses_database(self) -> bool:
        return self.state.master_file in self.databases


def load_coatings(catalogue: Catalogue, state: CoatingsState) -> CoatingsView:
    folder = catalogue.folder
    view = CoatingsView(
        state,
        files=catalogue.stored("goniometer result", "goniometer scan"),
        models=catalogue.stored("goniometer model"),
        tolerances=catalogue.settings("tolerances"),
        databases=catalogue.names("database"),
    )
    view.settle(file=state.file or next(iter(view.files), ""))
    if not view.state.file:
        return view
    with view.attempting():
        file, model = folder.file(view.state.file), folder.file(state.model) if state.model else None
        view.review = _review(file, model)
    if view.review is None:
        return view
    names = view.review.travel.names
    view.simulated = view.review.result.simulated
    view.settle(panel=state.panel if state.panel in names else names[0])
    with view.attempting():
        masters = folder.file(state.master_file) if state.master_file else file
        view.masters = _master_names(masters, view.uses_database) if state.master_file else names
        if state.master_file and len(view.masters) == 1:
            view.settle(master=state.master or view.masters[0])
        if state.judged:
            _require_choices(view)
            inputs = _Inputs(
                file,
                masters,
                view.state.master,
                tolerances=folder.file(state.tolerances) if state.tolerances else None,
                model=model,
                database=masters if view.uses_database else folder.file(DEFAULT_DATABASE.name),
                named_files=catalogue.small_files,
            )
            view.judged = _judged(inputs)
            view.simulated = view.judged.verification.simulated
    return view


def record_lots(folder: Folder, state: CoatingsState, progress: Progress) -> str:
    """Judge the batch anew against the database's master, and keep the verdicts in its history."""
    verification = verify_lots(
        folder.path(state.file),
        folder.path(state.master_file),
        state.master,
        folder.path(state.tolerances) if state.tolerances else None,
        model=folder.path(state.model) if state.model else None,
        lot=state.lot.strip() or None,
        operator=state.operator.strip() or None,
        progress=progress,
    )
    return f"Recorded in {state.master_file}: {verification.summary}."


def _require_choices(view: CoatingsView) -> None:
    """Neither is ever chosen for the user: a wrong master or looser limits would pass a bad batch."""
    if not view.state.master:
        raise InputError("Choose the “Master” to judge the batch against.")
    if not view.state.tolerances and not view.uses_database:
        example = "" if view.tolerances else " `spectrarig init .` writes an example to edit."
        raise InputError(f"Choose the “Tolerances” to judge by.{example}")


@lru_cache(1)
def _review(file: File, model: File | None) -> Review:
    return coatings.review_angles(file.path, model.path if model else None)


@lru_cache(4)
def _master_names(file: File, is_database: bool) -> tuple[str, ...]:
    if not is_database:
        return coatings.open_angles(file.path).names
    with open_masters(file.path) as database:
        return tuple(each.name for each in database.masters())


class _Inputs(NamedTuple):
    """All that decides the verdicts. The `database` holds the instrument's checks, if not the master too."""

    file: File
    masters: File
    master: str
    tolerances: File | None
    model: File | None
    database: File
    named_files: frozenset[File]


@lru_cache(1)
def _judged(inputs: _Inputs) -> Judged:
    source, database = inputs.file.path, inputs.database
    tolerances, model = (each.path if each else None for each in (inputs.tolerances, inputs.model))
    if inputs.masters == database or tolerances is None:
        verification = verify_lots(
            source, database.path, inputs.master, tolerances, model=model, record=False
        )
    else:
        verification = coatings.verify_panels(
            source,
            source if inputs.masters == inputs.file else inputs.masters.path,
            tolerances,
            master_name=inputs.master,
            model=model,
            instrument_check=known_instrument_state(source, database.path),
        )
    record = verification.record
    return Judged(
        verification, coatings.colour_travel(verification.result, record.light, record.observer_deg)
    )
