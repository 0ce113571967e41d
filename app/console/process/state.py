"""The Process page's choices."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, StringConstraints

from ....processing import Region
from ....processing.analysis.regions import parse_region
from ..state import Scale, State

CORNERS = 4
_FIT = ("method", "chart", "chart_scale", "grid", "corners")
"""The choices that say how to fit a new model."""


class ProcessState(State):
    """Either a `model` is chosen or one is to be fitted: a choice of one kind clears the other.

    A blank `method` leaves it to the library, which needs none for a hyperspectral cube.
    The fields from `sources` on are for importing.
    """

    path: ClassVar = "/process"
    resets: ClassVar = {
        "scan": (
            *_FIT,
            "object",
            "model",
            "align",
            "bands_only",
            "model_name",
            "result_name",
            "spots",
            "spot_spectra",
            "spot_scale",
        ),
        "sources": ("bit_depth", "signal", "angles", "incidence_deg", "import_scale"),
        "spot_spectra": ("spot_scale",),
        "object": ("spots", "spot_spectra", "spot_scale"),
        "model": _FIT,
        **dict.fromkeys((*_FIT, "align"), ("model",)),
        "chart": ("model", "chart_scale"),
    }

    scan: str = ""
    object: str = ""
    bands_only: bool = False
    align: Literal["auto", "chart", "off"] = "auto"
    model: str = ""
    method: str = ""
    chart: str = ""
    chart_scale: Scale = ""
    grid: str = ""
    corners: tuple[Annotated[str, StringConstraints(pattern=r"^\d{1,9},\d{1,9}$")], ...] = Field(
        default=(), max_length=CORNERS
    )
    spots: str = ""
    spot_spectra: tuple[str, ...] = ()
    spot_scale: Scale = ""
    model_name: str = ""
    result_name: str = ""

    sources: tuple[str, ...] = ()
    bit_depth: Literal["", "8", "10", "12", "14", "16"] = ""
    signal: Literal["", "counts", "reflectance"] = ""
    angles: str = ""
    incidence_deg: str = ""
    white: str = ""
    import_scale: Scale = ""

    @property
    def corner_pixels(self) -> list[Region]:
        return [parse_region(each) for each in self.corners]

    @property
    def calibration(self) -> dict[str, Any]:
        """All the choices that decide a new model."""
        return self.model_dump(include={"scan", "object", "align", *_FIT})

    def changed(self, **choices: Any) -> Self:
        """Going back to fitting a model keeps what was said of the chart."""
        return self.model_copy(update=choices) if choices == {"model": ""} else super().changed(**choices)

    def corners_with(self, pixel: Region) -> tuple[str, ...]:
        """A fifth click starts again."""
        corner = f"{pixel.left},{pixel.top}"
        if corner in self.corners:
            return self.corners
        return (*self.corners, corner) if len(self.corners) < CORNERS else (corner,)

    def with_own_model(self, name: str) -> Self:
        """After calibrating, the choices that made the model stay beside it."""
        return self.model_copy(update={"model": name, "model_name": ""})
