"""The console's few kinds of control, so that they look alike and each has a name for a screen reader."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from nicegui import ui

from ...processing.quality.verdict import Verdict

FIELD = "dense outlined stack-label"


def box(classes: str, tag: str = "div") -> ui.element:
    return ui.element(tag).classes(classes)


def section(title: str) -> ui.element:
    with box("section", "section") as made:
        ui.label(title).classes("heading").props("role=heading aria-level=2")
    return made


def hint(text: str = "") -> ui.label:
    return ui.label(text).classes("hint")


def button(text: str, action: Callable[[], Any], *, main: bool = False) -> ui.button:
    made = ui.button(text, on_click=action, color=None).props("unelevated no-caps :ripple=false")
    return made.classes("main" if main else "plain")


def close_button(name: str, action: Callable[[], Any]) -> ui.element:
    made = box("close", "button").on("click", action, [])
    made.props["aria-label"] = made.props["title"] = name
    return made


def choice(
    label: str, options: Iterable[str] = (), action: Callable[[], Any] | None = None, *, blank: str = ""
) -> ui.select:
    """It starts at its first option. `blank` words a first option whose value is the empty string."""
    made = ui.select([], label=label).props(f"{FIELD} options-dense transition-duration=0")
    offer(made, options, blank=blank)
    return made.on_value_change(action) if action else made


def offer(select: ui.select, options: Iterable[str], wanted: str = "", *, blank: str = "") -> None:
    texts = ({"": blank} if blank else {}) | {option: option for option in options}
    select.set_options(texts, value=wanted if wanted in texts else next(iter(texts), None))


def offer_files(select: ui.select, names: Iterable[str], asked_for: str) -> None:
    """A file that the address asks for is opened or refused, listed or not, and never swapped for another."""
    offer(select, filter(None, (*names, asked_for)), asked_for)


def entry(label: str, value: str = "") -> ui.input:
    return ui.input(label, value=value).props(f"{FIELD} spellcheck=false")


def switch(label: str, value: bool = False, action: Callable[[], Any] | None = None) -> ui.switch:
    return ui.switch(label, value=value, on_change=action).props("dense size=sm")


def css_colour(rgb: Iterable[int]) -> str:
    return f"#{bytes(map(int, rgb)).hex()}"


class VerdictCard:
    """A painting's verdict. Its notes are folded away unless it is shown `in_full`."""

    def __init__(self, *, in_full: bool = False) -> None:
        with box("") as self._card:
            self._status, self._summary = ui.label().classes("status"), hint()
            with box("", "details").props("open" * in_full):
                with ui.element("summary"):
                    ui.label("Notes")
                self._notes = hint()
        self.show(None)

    def show(self, verdict: Verdict | None) -> None:
        self._card.classes(replace=f"verdict {verdict.status}" if verdict else "hidden")
        if verdict:
            self._status.text = verdict.status.capitalize()
            self._summary.text = "\n".join([verdict.summary, *verdict.problems])
            self._notes.text = "\n".join(
                [*verdict.notes, f"Not measured: {', '.join(verdict.not_measured)}."]
            )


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


class Table:
    """Columns after the first `text_columns` are set flush right. The `toned` one is coloured by its words."""

    def __init__(self, *header: str, text_columns: int = 1, toned: int | None = None) -> None:
        columns = [
            {"name": f"c{n}", "field": f"c{n}", "label": text}
            | ({"align": "left", "classes": "text"} if n < text_columns else {})
            | ({":classes": f"row => 'toned ' + row.c{n}"} if n == toned else {})
            for n, text in enumerate(header)
        ]
        self.element = ui.table(rows=[], columns=columns, row_key="key").props("dense flat hide-bottom")
        self.show([])

    def show(self, rows: Iterable[Sequence[str]]) -> None:
        self.element.rows = [
            {"key": key} | {f"c{n}": cell for n, cell in enumerate(row)} for key, row in enumerate(rows)
        ]
        self.element.visible = bool(self.element.rows)
