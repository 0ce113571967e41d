"""The console's few kinds of element, so that they look alike and each has a name for a screen reader."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, ParamSpec

from nicegui import ui

Shown = ParamSpec("Shown")

FIELD = "dense outlined stack-label"
_MANY_ROWS = 100


def box(classes: str, tag: str = "div") -> ui.element:
    return ui.element(tag).classes(classes)


def pane(classes: str) -> ui.element:
    """A box that is a Vue component, so that the browser goes over it alone when something in it changes."""
    return box(classes, "q-card-section").props("horizontal")


def section(title: str) -> ui.element:
    with box("section", "section") as made:
        ui.label(title).classes("heading").props("role=heading aria-level=2")
    return made


def hint(text: str = "") -> ui.label:
    return ui.label(text).classes("hint")


def folded(title: str) -> ui.element:
    """A part that opens with a click on its title."""
    with box("", "details"):
        with ui.element("summary"):
            ui.label(title)
        return box("section")


def button(text: str, action: Callable[..., Any], *, main: bool = False) -> ui.button:
    made = ui.button(text, on_click=action, color=None).props("unelevated no-caps :ripple=false")
    return made.classes("main" if main else "plain")


def close_button(name: str, action: Callable[..., Any]) -> ui.element:
    made = box("close", "button").on("click.stop", action, [])
    made.props["aria-label"] = made.props["title"] = name
    return made


def text_box(label: str) -> ui.input:
    """For what is typed and then acted on. A choice that lasts belongs in a `Form`."""
    return ui.input(label).props(f"{FIELD} spellcheck=false")


def set_prop(element: ui.element, name: str, value: object) -> None:
    """NiceGUI would send the element to the browser again even if nothing had changed."""
    if element.props.get(name) != value:
        element.props[name] = value


def css_colour(rgb: Iterable[int]) -> str:
    return f"#{bytes(map(int, rgb)).hex()}"


def swatch(rgb: Iterable[int]) -> ui.element:
    return box("swatch").style(f"background: {css_colour(rgb)}")


class Redrawn(Generic[Shown]):
    """A part of a page that `draw` builds afresh whenever it is shown with other arguments."""

    def __init__(self, draw: Callable[Shown, None], classes: str = "section") -> None:
        self.element = box(classes)
        self._draw = draw
        self._shown: object = None

    def show(self, *given: Shown.args, **named: Shown.kwargs) -> None:
        if (given, named) != self._shown:
            self._shown = given, named
            with self.element.clear():
                self._draw(*given, **named)


class Readouts:
    """Named figures side by side."""

    def __init__(self, *names: str) -> None:
        self._values = []
        with box("readouts") as self.element:
            for name in names:
                with box("readout"):
                    hint(name)
                    self._values.append(ui.label("–").classes("value").props(f'data-readout="{name}"'))

    def show(self, *texts: str) -> None:
        for label, text in zip(self._values, texts or ["–"] * len(self._values), strict=True):
            label.text = text


class DataTable:
    """Columns after the first `text_columns` are set flush right. The `toned` one is coloured, and sorts, by its words.

    `choose` is given the first cell of a row that is clicked.
    """

    def __init__(
        self,
        classes: str,
        *,
        text_columns: int = 1,
        toned: int | None = None,
        choose: Callable[[str], None] | None = None,
    ) -> None:
        self._text_columns, self._toned = text_columns, toned
        self._shown: object = None
        self.element = ui.table(rows=[], columns=[], row_key="key").props("dense flat hide-bottom")
        self.element.classes(classes).visible = False
        if choose:
            self.element.classes("clickable").on(
                "rowClick", lambda event: choose(event.args), js_handler="(_, row) => emit(row.c0)"
            )

    def show(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        shown = list(header), list(map(tuple, rows))
        if shown != self._shown:
            self._shown = shown
            cells = [
                {"key": key} | {f"c{n}": cell for n, cell in enumerate(row)}
                for key, row in enumerate(shown[1])
            ]
            self.element.columns = [self._column(n, text, len(header)) for n, text in enumerate(header)]
            self.element.rows, self.element.visible = cells, bool(cells)
            # Then only the rows in view are drawn.
            self.element.props["virtual-scroll"] = len(cells) > _MANY_ROWS

    def _column(self, number: int, text: str, count: int) -> dict[str, Any]:
        column: dict[str, Any] = {"name": f"c{number}", "field": f"c{number}", "label": text}
        if number < self._text_columns:
            column |= {"align": "left", "classes": "text"}
        if self._toned is not None and number == self._toned % count:
            column.pop("classes", None)
            column["sortable"] = True
            column[":classes"] = f"row => 'toned ' + row.c{number}"
        return column
