"""What a result says of itself, which is read once and kept."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from ....base import InputError
from ....processing.analysis.spots import default_radius_px
from ....processing.exporting.channels import false_colour
from ....processing.quality.judging import Verdict, VerdictInput, judge
from ....processing.quality.limits import load_limits
from ....processing.verdicts import result_input
from ....spectra import Floats
from ....spectra.colorimetry import has_colour
from ....storage import ImageResult, open_image_result
from ....storage.painting_records import ImageRecord
from ....storage.records import Caption
from ..folder import File
from ..state import EXPECTED_ERRORS

_MAX_CHECKED_BYTES = 500_000_000
"""A larger result would keep the page waiting if all of it were checked for damage first."""
_SCHEMES = {"infrared": "False colour, infrared", "ultraviolet": "False colour, ultraviolet"}


class ResultFacts(NamedTuple):
    """What a result says of itself. `shows` are the ways in which it can be shown, with their words."""

    file: File
    caption: Caption
    shape: tuple[int, int]
    simulated: bool
    wavelengths_nm: Floats | None
    bands: tuple[str, ...]
    masked: dict[str, float]
    shows: dict[str, str]
    spot_radius_px: float


@lru_cache(4)
def kept_open(file: File) -> ImageResult:
    """Opening takes longer than a click. A thread may be reading the result, so it closes only with its last user."""
    return open_image_result(file.path)


@lru_cache(8)
def result_facts(file: File) -> ResultFacts:
    result = kept_open(file)
    _evidence(file)  # Refuses a damaged result, or a map.
    nm = result.wavelengths_nm if "reflectance" in result.layers else None
    bands = tuple(result.layer("bands").labels) if "bands" in result.layers else ()
    offered = {
        "colour": ("Colour", nm is not None and has_colour(nm)),
        "wavelength": ("One wavelength", nm is not None),
        "band": ("One measured band", bool(bands)),
        "three bands": ("False colour, any three bands", len(bands) >= 3),
    }
    shows = {key: words for key, (words, is_possible) in offered.items() if is_possible}
    for scheme, words in _SCHEMES.items():
        with suppress(InputError):  # It has no such band.
            false_colour(result, scheme, None)
            shows[scheme] = words
    masked = result.record(ImageRecord).masked
    return ResultFacts(
        file,
        result.caption,
        result.shape,
        result.simulated,
        nm,
        bands,
        masked,
        shows,
        default_radius_px(result),
    )


def is_checked_whole(file: File) -> bool:
    return file.size_bytes <= _MAX_CHECKED_BYTES


@lru_cache(8)
def result_verdict(file: File, limits: File | None) -> Verdict:
    return judge(_evidence(file), load_limits(limits.path if limits else None))


@lru_cache(4)
def _evidence(file: File) -> VerdictInput:
    return result_input(kept_open(file), check_whole=is_checked_whole(file))


@lru_cache(4096)
def is_map_of(file: File, painting: File) -> bool:
    """A format 1 result has no fingerprint, and is known by its name."""
    with (
        suppress(*EXPECTED_ERRORS),
        open_image_result(file.path) as made,
        open_image_result(painting.path) as source,
    ):
        wanted = source.as_parent
        # A map lies on the pixels of its first parent.
        return made.shape == source.shape and any(
            parent.fingerprint == wanted.fingerprint if wanted.fingerprint else parent.name == wanted.name
            for parent in made.parents[:1]
        )
    return False
