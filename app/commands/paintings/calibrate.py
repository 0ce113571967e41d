"""`spectrarig calibrate`."""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from ....base import InputError
from ...progress_line import progress_line
from ...terminal import note, say, table, wrote
from .. import options
from ..options import ObjectName, Paints, Scale, TableLayout, argument, choice, flag, option, output_file
from .verify import print_verdict

Method: TypeAlias = Literal["auto", "pce", "we", "mre", "rpce", "plwe", "re"]
Align: TypeAlias = Annotated[
    Literal["auto", "chart", "off"],
    choice("--align", "Align the bands on the object, as the chart was, or not at all."),
]
_CORNERS = "30,28,175,29,168,111,37,108"


def calibrate(
    scan: Annotated[Path, argument("SCAN", "A camera's scan that holds a chart.")],
    output: Annotated[Path, output_file("The model", ".h5")],
    chart: Annotated[
        str | None,
        option(
            "--chart", "FILE", "The chart's spectra. Default: the scan's own, or a ColorChecker Classic's."
        ),
    ] = None,
    grid: Annotated[str | None, option("--grid", "6x4", "The chart's columns and rows.")] = None,
    corners: Annotated[
        str | None,
        option("--corners", "X,Y,…", "The four corner patches' centres, clockwise from the first patch."),
    ] = None,
    method: Annotated[Method, choice("--method", "How spectra are estimated.")] = "auto",
    paints: Paints = None,
    verification: Annotated[
        str | None, option("--verification", "FILE", "The spectra of an imported scan's second chart.")
    ] = None,
    scale: Scale = None,
    layout: TableLayout = None,
    wavelengths: Annotated[str | None, options.wavelengths_option("Default: 400,700,10.")] = None,
    object_name: ObjectName = None,
    align: Align = "auto",
    compare: Annotated[
        bool, flag("--compare", "Give every method's left-out error, not only the quick ones'.")
    ] = False,
) -> None:
    """Fit a model to the chart in a scan."""
    from .... import processing
    from ....spectra.chart_layout import parse_grid
    from ...summaries.painting import method_table

    chart_spectra, paint_spectra, verification_spectra = options.load_reflectances(
        [chart, paints, verification], scale, layout
    )
    record = processing.calibrate(
        scan,
        output,
        chart=chart_spectra,
        grid=parse_grid(grid) if grid else None,
        corners=_parse_corners(corners) if corners else None,
        method=method,
        paints=paint_spectra,
        verification=verification_spectra,
        wavelengths_nm=options.wavelengths_nm(wavelengths),
        object_name=object_name,
        align=align,
        compare=compare,
        progress=progress_line.titled("Calibrating"),
    ).record
    verdict = processing.verify(output)
    note(record.file_notes)
    if record.left_out:
        say("Errors on left-out patches:")
        table(*method_table(record.left_out, record.method))
    say(f"\n{wrote(output, verdict.simulated, record.description)}\n")
    print_verdict(verdict)


def _parse_corners(text: str) -> list[float]:
    try:
        values = [float(part) for part in text.replace(",", " ").split()]
    except ValueError:
        values = []
    if len(values) != 8 or not all(abs(value) < 1e12 for value in values):
        raise InputError(f"--corners needs 8 numbers, such as {_CORNERS}; '{text}' was given.")
    return values
