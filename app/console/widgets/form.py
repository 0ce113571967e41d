"""Controls that each stand for one field of a page's state, and hold nothing of their own."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from nicegui import ui
from nicegui.elements.mixins.value_element import ValueElement

from ..state import State
from .basic import FIELD, text_box

Control = TypeVar("Control", bound=ValueElement[Any])

_MANY_OPTIONS = 60
_SCALES = {"percent": "Percent", "fraction": "Fractions", "permille": "Per mille"}


class Choice(ui.select):
    """A list, which can be searched by typing if it is long. `blank` words a first option, whose value is ""."""

    def __init__(self, label: str, blank: str, *, multiple: bool = False) -> None:
        super().__init__({}, label=label, multiple=multiple)
        self.props(f"{FIELD} options-dense transition-duration=0 input-debounce=0")
        self._blank = {"": blank} if blank else {}
        self._offered: dict[str, str] = self._blank

    def offer(self, options: Iterable[str] | Mapping[str, str]) -> None:
        """Values, or values with their words. They appear when the form is next shown."""
        self._offered = self._blank | dict(
            options if isinstance(options, Mapping) else {o: o for o in options}
        )

    def show(self, chosen: str | tuple[str, ...]) -> None:
        """A file that the address asks for is opened or refused, listed or not, and never swapped for another."""
        values = [chosen] if isinstance(chosen, str) else list(chosen)
        options = self._offered | {each: each for each in values if each not in self._offered}
        value = values if self.multiple else chosen
        if options != self.options or value != self.value:
            is_long = len(options) > _MANY_OPTIONS
            self.props["use-input"] = is_long
            self.props["fill-input"] = self.props["hide-selected"] = is_long and not self.multiple
            self.set_options(options, value=value)


class Form:
    """`change` is called as `change(field=value)` when the user, and only the user, alters a control."""

    def __init__(self, change: Callable[..., None]) -> None:
        self._change = change
        self._controls: list[tuple[str, ValueElement[Any]]] = []
        self._confirmed: dict[ui.input, tuple[str, str | None]] = {}
        """For each such entry, its field and the value last put there, which typing is left to replace."""
        self._is_showing = False

    def choice(self, label: str, field: str, *, blank: str = "") -> Choice:
        return self._bind(field, Choice(label, blank))

    def choices(self, label: str, field: str) -> Choice:
        """A list of which several can be chosen."""
        return self._bind(field, Choice(label, "", multiple=True))

    def scale(self, field: str) -> Choice:
        """The unit of reflectance, for files that leave it open."""
        made = self.choice("Scale", field, blank="As stated").classes("scale-choice")
        made.offer(_SCALES)
        return made

    def switch(self, label: str, field: str) -> ui.switch:
        return self._bind(field, ui.switch(label).props("dense size=sm"))

    def toggle(self, label: str, field: str, options: dict[str, str]) -> ui.toggle:
        made = ui.toggle(options).props(
            "dense spread no-caps unelevated toggle-text-color=dark :ripple=false"
        )
        made.props["aria-label"] = label
        return self._bind(field, made)

    def entry(self, label: str, field: str) -> ui.input:
        """While it is empty it shows its placeholder, which is the value that will be used."""
        return self._bind(field, text_box(label))

    def confirmed_entry(self, label: str, field: str, *, or_on_leaving: bool = False) -> ui.input:
        """What is typed counts only after Enter, so that half a number never moves an instrument."""
        made = text_box(label)

        def confirmed() -> None:
            self._confirmed[made] = field, None
            self._change(**{field: made.value})

        def abandoned() -> None:
            if (shown := self._confirmed[made][1]) is not None:
                made.value = shown

        self._confirmed[made] = field, None
        if or_on_leaving:
            return made.on("change", confirmed, [])
        return made.on("keydown.enter", confirmed, []).on("blur", abandoned, [])

    def slider(self, label: str, field: str, highest: int) -> ui.slider:
        made = ui.slider(min=0, max=highest, value=0).props("dense")
        made.props["aria-label"] = label
        return self._bind(field, made)

    def show(self, state: State) -> None:
        for entry, (field, shown) in self._confirmed.items():
            if (value := getattr(state, field)) != shown:
                entry.value, self._confirmed[entry] = value, (field, value)
        self._is_showing = True
        try:
            for field, control in self._controls:
                if isinstance(control, Choice):
                    control.show(getattr(state, field))
                else:
                    control.value = getattr(state, field)
        finally:
            self._is_showing = False

    def _bind(self, field: str, control: Control) -> Control:
        def altered() -> None:
            if not self._is_showing and control.value is not None:
                self._change(**{field: control.value})

        self._controls.append((field, control))
        control.on_value_change(altered)
        return control
