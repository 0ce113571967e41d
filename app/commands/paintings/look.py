"""`spectrarig spectrum` and `relight`: using a painting's spectra."""

from pathlib import Path
from typing import Annotated

from ....base import new_file
from ...progress_line import progress_line
from ...terminal import counted, note, print_json, say, simulated_mark, table, wrote
from .. import options
from ..options import Area, AsJson, PaintingResult, Scale, TableLayout, option, output_file
from .analyse import print_summary


def spectrum(
    result: PaintingResult,
    region: Area,
    pigments: Annotated[
        Path | None,
        option("--pigments", "FILE", "A palette or library of paints, to name the likely ones from."),
    ] = None,
    scale: Scale = None,
    layout: TableLayout = None,
    as_json: AsJson = False,
) -> None:
    """Print a region's mean spectrum, and the paints that could explain it."""
    from .... import processing
    from ....processing.analysis.pigments import PaintFinder
    from ....processing.analysis.regions import parse_region
    from ....storage import open_image_result
    from ...summaries.maps import candidates_summary

    area = parse_region(region)
    [library] = options.load_reflectances([pigments], scale, layout)
    with open_image_result(result) as opened:
        mean = processing.region_spectrum(opened, area)
        finder = PaintFinder(opened, library) if library else None
        candidates = finder.candidates(area) if finder else []
        simulated = opened.simulated
    columns = {
        "wavelengths_nm": mean.wavelengths_nm.tolist(),
        "reflectance": mean.reflectance.tolist(),
        "half_width_90": mean.half_width_90.tolist(),
        "spread": mean.spread.tolist(),
    }
    if as_json:
        counts = {"simulated": simulated, "pixels": mean.pixels, "masked": mean.masked}
        print_json(counts | columns | {"paints": [each._asdict() for each in candidates]})
    else:
        say(
            f"Mean of {counted(mean.pixels, 'pixel')}{simulated_mark(simulated)}; {mean.masked} masked and left out."
        )
        table(
            ["nm", "reflectance", "± (90 %)", "spread"],
            [(f"{nm:g}", *(f"{v:.4f}" for v in rest)) for nm, *rest in zip(*columns.values(), strict=True)],
        )
        if finder:
            say()
            print_summary(candidates_summary(candidates))
    if finder:
        note(finder.notes)


def relight(
    result: PaintingResult,
    output: Annotated[Path, output_file("The picture", ".png")],
    illuminant: Annotated[str, options.illuminant_option()] = "A",
    against: Annotated[str, option("--against", "LAMP", "The lamp to compare it with.")] = "D65",
) -> None:
    """Draw a painting under two lamps, with a map of the difference."""
    import numpy as np

    from .... import processing
    from ....spectra import load_illuminant
    from ....storage import open_image_result
    from ...report.page import styled_figure
    from ...report.painting_figures import draw_lamp_difference

    progress_line.titled("Rendering")
    with open_image_result(result) as opened:
        first, second, difference = processing.lamp_difference(
            opened, load_illuminant(against), load_illuminant(illuminant)
        )
        simulated = opened.simulated
    mark = " (simulated)" if simulated else ""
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
    say(wrote(output, simulated, figures))
