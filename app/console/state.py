"""What a page is drawn from: the user's choices, and what the files say of them. Neither needs a browser.

Each page has a `State`, which is kept in its address, and a function that loads a `View` from it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, Self, TypeAlias, TypeVar, get_origin
from urllib.parse import parse_qs, urlencode

from pydantic import BaseModel, ConfigDict, ValidationError

from ...base import SpectrarigError

EXPECTED_ERRORS = (SpectrarigError, OSError)

Scale: TypeAlias = Literal["", "percent", "fraction", "permille"]
"""The unit of reflectance in a file that leaves it open."""


class State(BaseModel):
    """Everything that the user has chosen on one page. Files are named relative to the folder."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    path: ClassVar[str]
    resets: ClassVar[dict[str, tuple[str, ...]]] = {}
    """For a choice, the others that were made for its old value and so cannot outlive it."""

    @classmethod
    def from_query(cls, query: str) -> Self:
        """A value that cannot be read, as in an address that was cut short, gives way to its default."""
        given = {
            name: values if get_origin(cls.model_fields[name].annotation) is tuple else values[-1]
            for name, values in parse_qs(query).items()
            if name in cls.model_fields
        }
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            unreadable = {each["loc"][0] for each in error.errors()}
            return cls.model_validate({name: given[name] for name in given.keys() - unreadable})

    @property
    def query(self) -> str:
        return urlencode(self.model_dump(exclude_defaults=True), doseq=True, safe=",:/")

    @property
    def address(self) -> str:
        return f"{self.path}?{self.query}"

    def changed(self, **choices: Any) -> Self:
        """The state after the user makes these choices."""
        outdated = {
            each
            for name, value in choices.items()
            if value != getattr(self, name)
            for each in self.resets.get(name, ())
        }
        return self.model_validate(self.model_dump(exclude=outdated) | choices)


PageState = TypeVar("PageState", bound=State)


@dataclass(eq=False)
class View(Generic[PageState]):
    """All that a page shows. Its `state` has any blanks filled in, and any refused choices taken back.

    `problems` last until a file or a choice is mended. `refusals` say why choices were taken back.
    """

    state: PageState
    simulated: bool = False
    problems: list[Exception] = field(default_factory=list)
    refusals: list[Exception] = field(default_factory=list)

    def settle(self, **choices: Any) -> None:
        """Alter the state on the user's behalf, which resets nothing."""
        self.state = self.state.model_copy(update=choices)

    @contextmanager
    def attempting(self, **instead: Any) -> Iterator[None]:
        """Skip the rest of the block on an expected failure. With `instead`, the state then takes those values."""
        try:
            yield
        except EXPECTED_ERRORS as error:
            (self.refusals if instead else self.problems).append(error)
            self.settle(**instead)
