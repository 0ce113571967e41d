"""The Painting page's jobs: making a map, and writing a list of spots."""

from collections.abc import Callable, Sequence
from functools import partial

from ....base import InputError
from ....processing.analysis import maps
from ....processing.analysis.spots import Spot, suggest_spots, write_spots
from ..folder import stem_of
from ..jobs import Console, Job
from .view import PaintingView

ANALYSES = {
    "pigments": "Paints of the palette",
    "pca": "Principal components",
    "mnf": "Minimum noise fraction",
    "similar": "Paint like the chosen pick",
    "change": "Change since this result",
}


def start_analysis(console: Console, view: PaintingView) -> Job:
    folder, state = console.folder, view.state
    analyse: Callable[..., object]
    if state.analysis == "pigments":
        if not state.palette:
            raise InputError("A paint map needs the paints. Choose a “Palette” under Pigment candidates.")
        analyse = partial(
            maps.map_pigments, palette=folder.path(state.palette), scale=state.palette_scale or None
        )
    elif state.analysis == "similar":
        if view.chosen is None:
            raise InputError("Nothing is picked. Click the paint to look for.")
        analyse = partial(maps.map_similarity, region=view.chosen.region)
    elif state.analysis == "change":
        if not state.later:
            raise InputError("Choose the “Later result” to compare this one with.")
        analyse = partial(maps.map_change, after=folder.path(state.later))
    else:
        analyse = partial(maps.map_components, method=state.analysis)
    name = folder.unused_name(f"{stem_of(state.file, '-result')}-{state.analysis}")

    def work() -> str:
        analyse(folder.path(state.file), output=folder.path(name), progress=job.meter)
        return f"Wrote {name}."

    job = Job(folder, "Mapping", state, onward=state.changed(map=name))
    console.start(job, work)
    return job


def start_spot_list(console: Console, view: PaintingView, *, suggest: bool) -> Job:
    """Write the spots that were placed, or suggested ones, with a numbered picture to work from."""
    folder, state = console.folder, view.state
    name = folder.unused_name(f"{stem_of(state.file, '-result')}-spots", ".csv")
    picture_name = folder.unused_name(stem_of(name), ".png")
    if suggest and not state.spot_count.strip().isdecimal():
        raise InputError(f"'{state.spot_count}' is no number of spots. Type a whole number under “Spots”.")

    def work() -> str:
        from ...report.spots import write_spots_picture

        result, output = folder.path(state.file), folder.path(name)
        spots: Sequence[Spot] = view.spots
        if suggest:
            spots = suggest_spots(
                result, int(state.spot_count), radius_px=view.spot_radius_px, progress=job.meter
            )
        write_spots_picture(folder.path(picture_name), result, spots)
        write_spots(output, spots)
        return f"Wrote {name}, and the numbered picture {picture_name}."

    job = Job(folder, "Listing spots", state, onward=state.changed(spots_file=name))
    console.start(job, work)
    return job
