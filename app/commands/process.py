"""`spectrarig calibrate` and `process`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..terminal import ObjectName, Output, Scale, for_terminal, note, numbers, progress, say, table

if TYPE_CHECKING:
    from ...processing import Recipe
    from ...storage.painting_records import ImageRecord

Align = Annotated[
    Literal["auto", "chart", "off"],
    typer.Option(help="Align the bands on the object, as the chart was, or not at all."),
]
Wavelengths = Annotated[
    str | None,
    typer.Option(metavar="FIRST,LAST,STEP", help="In nm. Default: 400,700,10; for angles, 380,780,5."),
]
_METHODS = "auto, pce, we, mre, rpce, plwe or re."


def calibrate(
    scan: Path,
    output: Output,
    chart: Annotated[
        str | None,
        typer.Option(
            metavar="REF", help="The chart's spectra. Default: the scan's own, or a ColorChecker Classic."
        ),
    ] = None,
    grid: Annotated[str | None, typer.Option(metavar="6x4", help="The chart's columns and rows.")] = None,
    corners: Annotated[
        str | None,
        typer.Option(metavar="X,Y,…", help="Corner patches' centres, clockwise from the first patch."),
    ] = None,
    method: Annotated[str, typer.Option(help=_METHODS)] = "auto",
    paints: Annotated[
        Path | None, typer.Option(help="Your own paints' spectra, to learn from as well.")
    ] = None,
    verification: Annotated[
        str | None, typer.Option(metavar="REF", help="An imported second chart's spectra.")
    ] = None,
    scale: Scale = None,
    wavelengths: Wavelengths = None,
    object_name: ObjectName = None,
    align: Align = "auto",
    compare: Annotated[
        bool, typer.Option("--compare", help="Give every method's left-out error, not only the quick ones'.")
    ] = False,
) -> None:
    """Fit a model to the chart in a scan."""
    from ... import processing
    from ...spectra import load_spectra
    from ...spectra.chart_layout import parse_grid
    from ...spectra.grid import parse_wavelengths
    from ..summaries.painting import method_table
    from .report import print_verdict

    model = processing.calibrate(
        scan,
        output,
        chart=load_spectra(chart, scale=scale) if chart else None,
        grid=parse_grid(grid) if grid else None,
        corners=numbers(corners, 8, "--corners", "30,28,175,29,168,111,37,108") if corners else None,
        method=method.lower(),
        paints=load_spectra(paints, scale=scale) if paints else None,
        verification=load_spectra(verification, scale=scale) if verification else None,
        wavelengths_nm=parse_wavelengths(wavelengths) if wavelengths else None,
        object_name=object_name,
        align=align,
        compare=compare,
    )
    record = model.record
    note(record.file_notes)
    if record.left_out:
        say("Errors on left-out patches:")
        table(*method_table(record.left_out, record.method))
    say(f"\nWrote {output}: {record.description}.\n")
    print_verdict(processing.verify(output))


def process(
    scans: list[Path],
    output: Annotated[Path, typer.Option("--output", "-o", help="A result file, or a folder for many.")],
    model: Annotated[
        Path | None, typer.Option(help="Not needed if the scan holds a chart or the rig's curves.")
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(help=f"Without --model: {_METHODS} Or measured, to take a cube's bands as they are."),
    ] = None,
    wavelengths: Wavelengths = None,
    object_name: ObjectName = None,
    align: Align = "auto",
    bands_only: Annotated[
        bool,
        typer.Option("--bands-only", help="Write the corrected, aligned bands. Needs no chart or model."),
    ] = False,
    spots: Annotated[Path | None, typer.Option(help="Places on the painting, as `spots` lists them.")] = None,
    spot_spectra: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE...", help="The spectra that were measured at those spots."),
    ] = None,
    scale: Scale = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
) -> None:
    """Turn scans into spectra. Into a folder, it skips what is done and carries on past a bad scan."""
    from ... import processing
    from ...base import InputError
    from ...spectra.grid import parse_wavelengths
    from ...storage.hdf5 import HDF5_SUFFIXES

    scans, spot_spectra = _expanded(scans), _expanded(spot_spectra or [])
    if spot_spectra:
        # An option takes one value, so the rest of a list of files arrives among the scans.
        pictures = [path for path in scans if _is_camera_scan(path)] or scans[:1]
        scans, spot_spectra = pictures, spot_spectra + [path for path in scans if path not in pictures]
    method, wavelengths_nm = (
        method and method.lower(),
        parse_wavelengths(wavelengths) if wavelengths else None,
    )
    if output.is_dir() or output.suffix.lower() not in HDF5_SUFFIXES:
        if object_name or spots or spot_spectra or scale:
            raise InputError(
                "A folder gets every object. Leave out --object and --spots, or give one .h5 file as the output."
            )
        recipe = processing.Recipe(model, method, wavelengths_nm, align, bands_only)
        return _process_archive(scans, output, recipe, scheduler)
    if scans[1:] or scheduler:
        raise InputError(f"{output} can hold one result. For several scans or a cluster, give a folder.")
    with progress("Processing") as advance:
        record = processing.process(
            scans[0],
            output,
            model=model,
            method=method,
            wavelengths_nm=wavelengths_nm,
            object_name=object_name,
            align=align,
            bands_only=bands_only,
            spots=spots,
            spot_spectra=spot_spectra,
            scale=scale,
            progress=advance,
        )
    note(record.notes)
    say(f"Wrote {output} from SIMULATED data." if record.simulated else f"Wrote {output}.")
    if record.instrument == "camera":
        _describe_picture(record)
    return None


def _expanded(paths: list[Path]) -> list[Path]:
    """Windows shells leave wildcards to the program."""
    return [
        match
        for path in paths
        for match in ([path] if path.exists() else sorted(path.parent.glob(path.name)) or [path])
    ]


def _is_camera_scan(path: Path) -> bool:
    from ...storage import identify
    from ...storage.hdf5 import HDF5_SUFFIXES

    return path.suffix.lower() in HDF5_SUFFIXES and identify(path)[:2] == ("scan", "camera")


def _describe_picture(record: "ImageRecord") -> None:
    from ..summaries.painting import masked_text

    if record.model and record.kept_bands:
        say(f"Kept but not fitted: {', '.join(record.kept_bands)}.")
    say(f"Masked: {masked_text(record.masked)}.")
    if record.model:
        errors = [chart.accuracy for chart in record.charts if chart.accuracy]
        if errors:
            say(f"RMSE on this scan's chart: {errors[-1].mean_rmse:.4f} ({errors[-1].basis}).")
        elif not record.made_from.spots:
            say("No chart in this scan vouches for these spectra.")
        for check in record.checks:
            if "spots" in check.name:
                say(check.finding)
        say("`spectrarig verify` gives the verdict.")


def _process_archive(scans: list[Path], folder: Path, recipe: "Recipe", scheduler: str | None) -> None:
    from ...processing import process_archive

    outcomes = []
    for outcome in process_archive(scans, folder, recipe, scheduler=scheduler):
        outcomes.append(outcome)
        say(f"[{len(outcomes)}/{len(scans)}] {outcome.status:<8}{outcome.scan.name}")
    statuses = [outcome.status for outcome in outcomes]
    say(", ".join(f"{statuses.count(status)} {status}" for status in ("done", "skipped", "failed")) + ".")
    for outcome in outcomes:
        if outcome.error:
            typer.echo(f"Error: {for_terminal(outcome.error)}", err=True)
    raise typer.Exit(max(outcome.exit_status for outcome in outcomes))
