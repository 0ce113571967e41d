"""The Painting page's choices."""

from typing import Annotated, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, StringConstraints

from ....processing import Region
from ....processing.analysis.regions import parse_region
from ..state import Scale, State

MAX_PICKS = 8
"""As many as there are colours to tell them apart."""
_VIEW = ("show", "wavelength", "band", "red", "green", "blue")


class Pick(NamedTuple):
    number: int
    region: Region

    @classmethod
    def from_text(cls, text: str) -> Self:
        number, _, region = text.partition(":")
        return cls(int(number), parse_region(region))

    def __str__(self) -> str:
        return f"{self.number}:{self.region}"


class PaintingState(State):
    """`picks` are written `number:x,y,width,height`, oldest first. `chosen` is the one whose paints are named.

    `wavelength` counts from 0, or is -1 for the middle one, and `map_plane` is `layer:label`.
    `spots` are those placed by hand and not yet saved, as `x,y`.
    """

    path: ClassVar = "/painting"
    resets: ClassVar = {
        "file": (
            *_VIEW,
            "picks",
            "chosen",
            "map",
            "map_plane",
            "later",
            "spots",
            "spots_file",
            "spot_radius",
        ),
        "palette": ("palette_scale",),
        "map": ("map_plane",),
        "spots": ("spots_file",),
        "spots_file": ("spots",),
    }

    file: str = ""
    limits: str = ""
    show: str = "colour"
    illuminant: str = "D65"
    wavelength: int = Field(default=-1, ge=-1)
    band: str = ""
    red: str = ""
    green: str = ""
    blue: str = ""
    mask: bool = False
    tool: Literal["pixel", "area", "spot"] = "pixel"
    picks: tuple[Annotated[str, StringConstraints(pattern=r"^[1-8]:\d{1,9}(,\d{1,9}){3}$")], ...] = Field(
        default=(), max_length=MAX_PICKS
    )
    chosen: int = 0
    palette: str = ""
    palette_scale: Scale = ""
    map: str = ""
    map_plane: str = ""
    opacity: int = Field(default=70, ge=0, le=100)
    analysis: Literal["pigments", "pca", "mnf", "similar", "change"] = "pigments"
    later: str = ""
    spots: tuple[Annotated[str, StringConstraints(pattern=r"^\d{1,9},\d{1,9}$")], ...] = ()
    spots_file: str = ""
    spot_count: str = "16"
    spot_radius: str = ""
    report_illuminant: str = "D50"
    report_observer: Literal["2", "10"] = "2"

    @property
    def picked(self) -> list[Pick]:
        return [Pick.from_text(each) for each in self.picks]

    def picks_with(self, region: Region) -> tuple[str, ...]:
        """A new pick takes the lowest free number, or else the oldest one's. Picking a place twice is one pick."""
        picks = self.picked
        if region in (pick.region for pick in picks):
            return self.picks
        kept = picks[1 - MAX_PICKS :]
        number = min(set(range(1, MAX_PICKS + 1)) - {pick.number for pick in kept})
        return tuple(map(str, (*kept, Pick(number, region))))

    def picks_without(self, number: int) -> tuple[str, ...]:
        return tuple(pick for pick in self.picks if not pick.startswith(f"{number}:"))
