"""Making a scan from another system's frames, cubes or angle tables: the controls, and their job."""

from collections.abc import Callable

from ....acquisition import import_scan
from ....base import InputError
from ....spectra import load_spectra
from ..folder import stem_of
from ..jobs import Console, Job
from ..widgets.basic import box, button, folded, hint
from ..widgets.form import Form
from .state import ProcessState
from .view import ProcessView

_AS_STATED = "As stated"
_BIT_DEPTHS = ("8", "10", "12", "14", "16")
_SIGNALS = {"counts": "Counts", "reflectance": "Reflectance"}
_CONVENTIONS = {"aspecular": "From specular", "stage": "From the surface", "normal": "From the normal"}


class ImportControls:
    def __init__(self, form: Form, start: Callable[[], object]) -> None:
        with folded("Import a scan"):
            self._sources = form.choices("Files", "sources")
            hint("A frames list, a cube's header, or angle tables. The rest is for what they do not state.")
            with box("line"):
                form.choice("Bit depth", "bit_depth", blank=_AS_STATED).offer(_BIT_DEPTHS)
                form.choice("A cube holds", "signal", blank=_AS_STATED).offer(_SIGNALS)
            with box("line"):
                form.choice("Angles", "angles", blank=_AS_STATED).offer(_CONVENTIONS)
                form.entry("Incidence (°)", "incidence_deg").props(f'placeholder="{_AS_STATED}"')
            with box("line"):
                self._white = form.choice("White tile", "white", blank="None")
                form.scale("import_scale")
            self._import = button("Import", start)

    def draw(self, view: ProcessView, *, is_idle: bool) -> None:
        self._sources.offer(view.importable)
        self._white.offer(view.spectra_files)
        self._import.enabled = is_idle and bool(view.state.sources)


def start_import(console: Console, view: ProcessView) -> Job:
    folder, state = console.folder, view.state
    if not state.sources:
        raise InputError("There is nothing to import. Choose the “Files”.")
    name = folder.unused_name(f"{stem_of(state.sources[0])}-scan")
    incidence_deg = _degrees(state.incidence_deg)
    scale = state.import_scale or None

    def work() -> str:
        import_scan(
            [folder.path(each) for each in state.sources],
            folder.path(name),
            int(state.bit_depth) if state.bit_depth else None,
            white=load_spectra(folder.path(state.white), scale=scale) if state.white else None,
            signal=state.signal or None,
            incidence_deg=incidence_deg,
            angles=state.angles or None,
            scale=scale,
            progress=job.meter,
        )
        return f"Wrote {name}."

    job = Job(folder, "Importing", state, onward=ProcessState(scan=name))
    console.start(job, work)
    return job


def _degrees(text: str) -> float | None:
    try:
        return float(text.replace(",", ".")) if text.strip() else None
    except ValueError:
        raise InputError(f"'{text}' is not an angle. Type the “Incidence” in degrees, or nothing.") from None
