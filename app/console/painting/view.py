"""What the Painting page shows of a result, for the choices that were made."""

import math
import re
from dataclasses import dataclass, field
from functools import lru_cache

from ....base import InputError
from ....processing.analysis.regions import parse_region
from ....processing.analysis.spots import Spot, read_spots
from ....processing.quality.judging import Verdict
from ....processing.windows import Region
from ....spectra import Illuminant, load_illuminant
from ....spectra.colorimetry import rgb_weights
from ....spectra.datasets import illuminant_names
from ...summaries.maps import Summary
from ..catalogue import Catalogue
from ..folder import File, Folder
from ..state import View
from .facts import ResultFacts, is_map_of, kept_open, result_facts, result_verdict
from .picks import PickedSpectrum, candidates, paint_finder, picked_spectrum
from .pictures import MapPlane, ResultPicture, Shown, map_plane, read_map
from .state import PaintingState

_USUAL_LAMPS = ("D65", "D50", "A", "FL2", "FL11", "LED-B3")


@dataclass(eq=False)
class PaintingView(View[PaintingState]):
    results: list[str] = field(default_factory=list)
    lamps: list[str] = field(default_factory=list)
    spectra_files: list[str] = field(default_factory=list)
    maps: list[str] = field(default_factory=list)
    map_planes: dict[str, str] = field(default_factory=dict)
    painting: ResultFacts | None = None
    limits_files: list[str] = field(default_factory=list)
    verdict: Verdict | None = None
    illuminant: Illuminant = "D65"
    picture: ResultPicture | None = None
    title: str = ""
    picks: list[PickedSpectrum] = field(default_factory=list)
    chosen: PickedSpectrum | None = None
    candidates: Summary | None = None
    map_summary: Summary | None = None
    spot_lists: list[str] = field(default_factory=list)
    spots: list[Spot] = field(default_factory=list)
    spot_radius_px: float = 0

    def spots_with(self, pixel: Region) -> tuple[str, ...]:
        """The spots that are shown, less the one at `pixel` or else with a new one there."""
        others = [spot for spot in self.spots if math.dist(pixel[:2], (spot.x, spot.y)) > spot.radius_px + 1]
        places = [f"{round(spot.x)},{round(spot.y)}" for spot in others]
        return tuple(places) if others != self.spots else (*places, f"{pixel.left},{pixel.top}")


def load_painting(catalogue: Catalogue, state: PaintingState) -> PaintingView:
    folder = catalogue.folder
    view = PaintingView(
        state,
        results=catalogue.stored("camera result"),
        lamps=[*_USUAL_LAMPS, *catalogue.names("lamp"), *illuminant_names()],
        limits_files=catalogue.settings("quality limits"),
        spectra_files=catalogue.tables,
        spot_lists=catalogue.names("spot list"),
    )
    view.settle(file=state.file or next(iter(view.results), ""))
    if view.state.file:
        with view.attempting():
            view.painting = result_facts(folder.file(view.state.file))
    if (painting := view.painting) is None:
        return view
    view.simulated = painting.simulated
    with view.attempting():
        view.verdict = result_verdict(painting.file, folder.file(state.limits) if state.limits else None)
    view.maps = [file.name for file in catalogue.stored_files("map") if is_map_of(file, painting.file)]
    with view.attempting(illuminant="D65"):
        view.illuminant = _illuminant(folder, state.illuminant, painting)
    with view.attempting():
        _load_picture(folder, view, painting)
    _load_picks(folder, view, painting)
    _load_spots(folder, view, painting)
    return view


def _load_picture(folder: Folder, view: PaintingView, painting: ResultFacts) -> None:
    shown, overlay = _shown(view, painting), None
    if view.state.map:
        with view.attempting(map="", map_plane=""):
            overlay = _overlay(folder.file(view.state.map), view, painting)
    view.title = _title(painting.file, shown, view.state.illuminant)
    if overlay:
        view.title = f"{view.map_planes[view.state.map_plane]}, over: {view.title}"
    opacity = view.state.opacity / 100 if overlay else 0
    view.picture = ResultPicture(painting.file, painting.shape, shown, view.state.mask, overlay, opacity)


def _shown(view: PaintingView, painting: ResultFacts) -> Shown:
    """A choice that this result does not offer gives way to its first."""
    state, bands, nm = view.state, painting.bands, painting.wavelengths_nm

    def band(name: str, default: int) -> str:
        return name if name in bands else bands[default]

    view.settle(show=state.show if state.show in painting.shows else next(iter(painting.shows)))
    if view.state.show == "colour":
        return Shown(illuminant=view.illuminant)
    if view.state.show == "wavelength" and nm is not None:
        view.settle(wavelength=state.wavelength if 0 <= state.wavelength < len(nm) else len(nm) // 2)
        return Shown(layer="reflectance", plane=f"{nm[view.state.wavelength]:g} nm")
    if view.state.show == "band":
        view.settle(band=band(state.band, -1))
        return Shown(layer="bands", plane=view.state.band)
    if view.state.show == "three bands":
        view.settle(
            red=band(state.red, -1), green=band(state.green, len(bands) // 2), blue=band(state.blue, 0)
        )
        return Shown(layer="bands", false_colour=(view.state.red, view.state.green, view.state.blue))
    return Shown(false_colour=view.state.show)


def _overlay(file: File, view: PaintingView, painting: ResultFacts) -> MapPlane:
    planes, summary = read_map(file)
    if not is_map_of(file, painting.file):
        raise InputError(f"{file.name} was not made from {painting.file.name}. Choose another map.")
    view.map_planes, view.map_summary = planes, summary
    view.settle(map_plane=view.state.map_plane if view.state.map_plane in planes else next(iter(planes)))
    return map_plane(file, view.state.map_plane)


def _load_picks(folder: Folder, view: PaintingView, painting: ResultFacts) -> None:
    for pick in view.state.picked:
        with view.attempting(picks=view.state.picks_without(pick.number)):
            view.picks.append(picked_spectrum(painting.file, pick, view.illuminant))
    if view.picks:
        view.chosen = next((each for each in view.picks if each.number == view.state.chosen), view.picks[-1])
    if view.state.palette and painting.wavelengths_nm is not None:
        with view.attempting():
            palette = painting.file, folder.file(view.state.palette), view.state.palette_scale
            paint_finder(*palette)  # Refuses a bad palette before anything is picked.
            view.candidates = candidates(*palette, view.chosen.region) if view.chosen else None


def _load_spots(folder: Folder, view: PaintingView, painting: ResultFacts) -> None:
    state, view.spot_radius_px = view.state, painting.spot_radius_px
    if text := state.spot_radius.strip():
        with view.attempting(spot_radius=""):
            if not re.fullmatch(r"[1-9]\d{0,2}([.,]\d+)?", text):
                raise InputError(f"'{text}' is no radius. Type the probe's, in pixels.")
            view.spot_radius_px = float(text.replace(",", "."))
    view.spots = [
        Spot(f"spot-{number:02}", *parse_region(place)[:2], view.spot_radius_px)
        for number, place in enumerate(state.spots, 1)
    ]
    if state.spots_file:
        with view.attempting(spots_file=""):
            view.spots = read_spots(folder.path(state.spots_file))


def read_lamp(folder: Folder, name: str) -> Illuminant:
    return name if name in illuminant_names() else _lamp(folder.file(name))


def _illuminant(folder: Folder, name: str, painting: ResultFacts) -> Illuminant:
    lamp = read_lamp(folder, name)
    if "colour" in painting.shows and painting.wavelengths_nm is not None:
        rgb_weights(painting.wavelengths_nm, lamp)  # Refuses a lamp that does not cover the visible range.
    return lamp


@lru_cache(8)
def _lamp(file: File) -> Illuminant:
    return load_illuminant(file.path)


@lru_cache(64)
def _title(file: File, shown: Shown, lamp_name: str) -> str:
    if shown.illuminant is not None:
        return f"Colour under {lamp_name}"
    return shown.channels(kept_open(file)).title
