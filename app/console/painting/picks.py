"""The spectra picked from a painting, their colours, and the paints that could have given them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ....processing import Region, region_spectrum
from ....processing.analysis.pigments import PaintFinder
from ....processing.analysis.regions import RegionSpectrum
from ....spectra import Floats, Illuminant, load_spectra, to_lab
from ....spectra.colorimetry import encode_srgb, has_colour, rgb_weights
from ....spectra.formats import write_csv
from ...summaries.maps import Summary, candidates_summary
from ..folder import File
from ..state import Scale
from .facts import kept_open
from .state import MAX_PICKS, Pick


@dataclass(frozen=True, eq=False)
class PickedSpectrum:
    """`lab` and `srgb` are None if the spectrum is too narrow to have a colour."""

    number: int
    region: Region
    spectrum: RegionSpectrum
    lab: Floats | None = None
    srgb: tuple[int, ...] | None = None

    @property
    def place(self) -> str:
        left, top, width, height = self.region
        return f"{left}, {top} ({width} × {height})" if width * height > 1 else f"{left}, {top}"


@lru_cache(4 * MAX_PICKS)
def picked_spectrum(result: File, pick: Pick, illuminant: Illuminant) -> PickedSpectrum:
    spectrum = _spectrum(result, pick.region)
    reflectance, nm = spectrum.reflectance, spectrum.wavelengths_nm
    if not has_colour(nm):
        return PickedSpectrum(*pick, spectrum)
    srgb = encode_srgb(reflectance @ rgb_weights(nm, illuminant))
    return PickedSpectrum(*pick, spectrum, to_lab(reflectance, nm, illuminant), tuple(srgb.tolist()))


@lru_cache(4 * MAX_PICKS)
def _spectrum(file: File, region: Region) -> RegionSpectrum:
    return region_spectrum(kept_open(file), region)


@lru_cache(1)
def paint_finder(result: File, palette: File, scale: Scale) -> PaintFinder:
    """It takes a second to learn."""
    return PaintFinder(kept_open(result), load_spectra(palette.path, scale=scale or None))


@lru_cache(4 * MAX_PICKS)
def candidates(result: File, palette: File, scale: Scale, region: Region) -> Summary:
    return candidates_summary(paint_finder(result, palette, scale).candidates(region))


def write_picks(path: Path, picks: Sequence[PickedSpectrum], *, simulated: bool) -> None:
    header, columns = ["wavelength_nm"], [picks[0].spectrum.wavelengths_nm]
    for pick in picks:
        name = f"{pick.number}: {pick.place} (simulated)" if simulated else f"{pick.number}: {pick.place}"
        header += [name, f"{name} half_width_90"]
        columns += [pick.spectrum.reflectance, pick.spectrum.half_width_90]
    write_csv(path, header, zip(*columns, strict=True))
