"""`spectrarig calibrate` and `process`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..terminal import ObjectName, Output, Scale, note, numbers, say, table

if TYPE_CHECKING:
    from ...processing import Recipe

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
) -> None:
    """Fit a model to the chart in a scan."""
    from ... import processing
    from ...processing.imaging.patches import read_chart
    from ...spectra import parse_grid, read_spectra
    from .report import print_verdict

    model = processing.calibrate(
        scan,
        output,
        chart=read_chart(chart, scale) if chart else None,
        grid=parse_grid(grid) if grid else None,
        corners=numbers(corners, 8, "--corners", "30,28,175,29,168,111,37,108") if corners else None,
        method=method.lower(),
        paints=read_spectra(paints, scale=scale) if paints else None,
        verification=read_chart(verification, scale) if verification else None,
        wavelengths_nm=_grid(wavelengths),
        object_name=object_name,
        align=align,
    )
    note(model.details["file_notes"])
    if left_out := model.details.get("left_out"):
        rows = [
            (name, f"{each['mean_rmse']:.4f}", f"{each.get('mean_de94', float('nan')):.2f}")
            for name, each in left_out.items()
        ]
        table(["method", "left-out RMSE", "left-out ΔE94"], rows)
    say(f"\nWrote {output}: {model.details['description']}.")
    print_verdict(processing.verify(output))


def process(
    scans: list[Path],
    output: Annotated[Path, typer.Option("--output", "-o", help="A result file, or a folder for many.")],
    model: Annotated[
        Path | None, typer.Option(help="Not needed if the scan holds a chart or the rig's curves.")
    ] = None,
    method: Annotated[str | None, typer.Option(help=f"Without --model: {_METHODS}")] = None,
    wavelengths: Wavelengths = None,
    object_name: ObjectName = None,
    align: Align = "auto",
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
) -> None:
    """Turn scans into spectra. Into a folder, it skips what is done and carries on past a bad scan."""
    from ... import processing
    from ...base import InputError
    from ...storage import HDF5_SUFFIXES

    # Windows shells leave wildcards to the program.
    scans = [
        found
        for scan in scans
        for found in ([scan] if scan.exists() else sorted(scan.parent.glob(scan.name)) or [scan])
    ]
    recipe = processing.Recipe(model, method and method.lower(), _grid(wavelengths), align)
    if output.is_dir() or output.suffix.lower() not in HDF5_SUFFIXES:
        if object_name:
            raise InputError(
                "A folder gets every object. Leave out --object, or give one .h5 file as the output."
            )
        return _process_archive(scans, output, recipe, scheduler)
    if scans[1:] or scheduler:
        raise InputError(f"{output} can hold one result. For several scans or a cluster, give a folder.")
    details = processing.process(scans[0], output, object_name=object_name, **vars(recipe))
    note(details.get("notes") or details.get("capture", {}).get("notes", []))
    say(f"Wrote {output}{' from SIMULATED data' * details['simulated']}.")
    if masked := [f"{why} {share:.2%}" for why, share in details.get("masked", {}).items() if share]:
        say(f"Masked: {', '.join(masked)}.")
    if errors := details.get("model", {}).get("accuracy"):
        say(
            f"RMSE on the chart: {errors['mean_rmse']:.4f} ({errors['basis']}). `spectrarig verify` gives the verdict."
        )
    return None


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
            typer.echo(f"Error: {outcome.error}", err=True)
    raise typer.Exit(max(outcome.exit_status for outcome in outcomes))


def _grid(text: str | None) -> Any:
    from ...spectra import wavelength_grid

    return wavelength_grid(*numbers(text, 3, "--wavelengths", "400,700,10")) if text else None
