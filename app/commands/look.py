"""`spectrarig spectrum` and `relight`: using a painting's spectra."""

from pathlib import Path
from typing import Annotated

import typer

from ..terminal import Output, Scale, note, say, table
from .analyse import print_summary


def spectrum(
    result: Path,
    region: Annotated[str, typer.Option(metavar="X,Y[,W,H]", help="A pixel or a rectangle.")],
    pigments: Annotated[
        Path | None, typer.Option(help="A palette or library of paints, to name the likely mixture from.")
    ] = None,
    scale: Scale = None,
) -> None:
    """Print a region's mean spectrum, with pigment candidates."""
    from ... import processing
    from ...processing.analysis.pigments import PaintFinder
    from ...processing.analysis.regions import parse_region
    from ...spectra import read_spectra
    from ...storage import open_image_result
    from ..summaries.maps import candidates_summary

    library, area = read_spectra(pigments, scale=scale) if pigments else None, parse_region(region)
    with open_image_result(result) as opened:
        mean = processing.region_spectrum(opened, area)
        finder = PaintFinder(opened, library) if library else None
        candidates = finder.candidates(area) if finder else []
        simulated = "SIMULATED data. " if opened.simulated else ""
    say(f"{simulated}Mean of {mean.pixels} pixels; {mean.masked} masked ones left out.")
    columns = zip(mean.wavelengths_nm, mean.reflectance, mean.half_width_90, mean.spread, strict=True)
    table(
        ["nm", "reflectance", "± (90 %)", "spread"],
        [(f"{nm:g}", *(f"{v:.4f}" for v in rest)) for nm, *rest in columns],
    )
    if finder:
        say()
        print_summary(candidates_summary(candidates))
        note(finder.notes)


def relight(
    result: Path,
    output: Output,
    illuminant: Annotated[str, typer.Option(help="A CIE illuminant, or a file with a measured lamp.")] = "A",
    against: Annotated[str, typer.Option(help="The lamp to compare it with.")] = "D65",
) -> None:
    """Draw a painting under two lamps, with a map of the difference, as a PNG."""
    import numpy as np

    from ... import processing
    from ...base import InputError, new_file, require_new
    from ...spectra import load_illuminant
    from ...storage import open_image_result
    from ..report.page import styled_figure
    from ..report.painting_figures import draw_lamp_difference

    if require_new(output).suffix.lower() != ".png":
        raise InputError(f"The map is a PNG picture. End {output} in .png.")
    with open_image_result(result) as opened:
        first, second, difference = processing.lamp_difference(
            opened, *map(load_illuminant, (against, illuminant))
        )
        mark = " (simulated)" if opened.simulated else ""
    pictures = {
        f"Reference: {Path(against).name}{mark}": first,
        f"Under {Path(illuminant).name}{mark}": second,
    }
    with (
        new_file(output) as partial,
        styled_figure(14, min(0.5 + 4.3 * first.shape[0] / first.shape[1], 10)) as figure,
    ):
        draw_lamp_difference(figure, pictures, difference)
        figure.savefig(partial, format="png")
    known = difference[np.isfinite(difference)]
    figures = (
        f"mean ΔE00 {known.mean():.2f}, largest {known.max():.2f}" if known.size else "every pixel is masked"
    )
    say(f"Wrote {output}: {figures}.")
