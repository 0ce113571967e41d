"""`spectrarig process`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ....base import InputError, require_file
from ...progress_line import progress_line
from ...terminal import note, say, wrote
from .. import options
from ..options import ObjectName, Scale, TableLayout, argument, choice, flag, option
from .calibrate import Align, Method

if TYPE_CHECKING:
    from ....processing import Recipe
    from ....storage.painting_records import ImageRecord


def process(
    scans: Annotated[list[Path], argument("SCAN...", "Scans of paintings or of panels.")],
    output: Annotated[
        Path,
        option(
            "--output -o", "FILE", "The result, as .h5. It must not exist. Or a folder, for many results."
        ),
    ],
    model: Annotated[
        Path | None,
        option(
            "--model", "FILE", "From `calibrate`. Default: fit one to the scan's chart or the rig's curves."
        ),
    ] = None,
    method: Annotated[
        Literal[Method, "measured"] | None,
        choice(
            "--method", "How spectra are estimated without --model. Default: auto, or for a cube, measured."
        ),
    ] = None,
    wavelengths: Annotated[
        str | None, options.wavelengths_option("Default: 400,700,10; for panels, 380,780,5.")
    ] = None,
    object_name: ObjectName = None,
    align: Align = "auto",
    bands_only: Annotated[
        bool, flag("--bands-only", "Write the corrected, aligned bands. Needs no chart or model.")
    ] = False,
    spots: Annotated[
        Path | None, option("--spots", "FILE", "Places on the painting, as `spots` lists them.")
    ] = None,
    spot_spectra: Annotated[
        list[Path] | None,
        option("--spot-spectra", "FILE...", "The spectra that were measured at those spots."),
    ] = None,
    scale: Scale = None,
    layout: TableLayout = None,
    scheduler: Annotated[str | None, option("--scheduler", "ADDRESS", "Run on this Dask cluster.")] = None,
) -> None:
    """Turn scans into spectra. Into a folder, it skips what is done and carries on past a bad scan."""
    from .... import processing
    from ....spectra import load_spectra
    from ....storage.hdf5 import HDF5_SUFFIXES

    scans, spot_files = _separate(scans, spot_spectra or [])
    if (scale or layout) and not spot_files:
        raise InputError("--scale and --layout describe --spot-spectra, which is not given. Leave them out.")
    wavelengths_nm = options.wavelengths_nm(wavelengths)
    if not output.is_dir():
        options.require_suffix(output, ".h5")
    if output.is_dir() or output.suffix.lower() not in HDF5_SUFFIXES:
        if object_name or spots or spot_files:
            raise InputError(
                "A folder gets every object. Leave out --object and --spots, or give one .h5 file as the output."
            )
        recipe = processing.Recipe(
            model=model, method=method, wavelengths_nm=wavelengths_nm, align=align, bands_only=bands_only
        )
        raise typer.Exit(_process_archive(scans, output, recipe, scheduler))
    if len(scans) > 1 or scheduler:
        raise InputError(f"{output} can hold one result. For several scans or a cluster, give a folder.")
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
        spot_spectra=[
            load_spectra(path, scale=scale, layout=layout) if layout else path for path in spot_files
        ],
        scale=scale,
        progress=progress_line.titled("Processing"),
    )
    note(record.notes)
    say(wrote(output, record.simulated))
    if record.instrument == "camera":
        _describe_picture(record)


def _separate(arguments: list[Path], spot_spectra: list[Path]) -> tuple[list[Path], list[Path]]:
    """The scans, and the spots' spectra. An option takes one value, so all but the first arrive as arguments."""
    from ....storage import identify
    from ....storage.hdf5 import HDF5_SUFFIXES

    if not spot_spectra:
        return arguments, []
    stored = [path for path in arguments if path.suffix.lower() in HDF5_SUFFIXES]
    scans = [path for path in stored if identify(path)[:2] == ("scan", "camera")] or arguments[:1]
    others = [path for path in arguments if path not in scans]
    return scans, list(map(require_file, [*spot_spectra, *others]))


def _describe_picture(record: "ImageRecord") -> None:
    from ...summaries.painting import masked_text

    if record.model and record.kept_bands:
        say(f"Kept but not fitted: {', '.join(record.kept_bands)}.")
    say(f"Masked: {masked_text(record.masked)}.")
    if not record.model:
        return
    errors = [chart.accuracy for chart in record.charts if chart.accuracy]
    if errors:
        say(f"RMSE on this scan's chart: {errors[-1].mean_rmse:.4f} ({errors[-1].basis}).")
    elif not record.made_from.spots:
        say("This scan has no chart to test these spectra on.")
    for check in record.checks:
        if "spots" in check.name:
            say(check.finding)
    say("`spectrarig verify` gives the verdict.")


def _process_archive(scans: list[Path], folder: Path, recipe: "Recipe", scheduler: str | None) -> int:
    """Returns the exit status: that of the worst failure."""
    from ....processing import process_archive

    progress = progress_line.titled("Processing")
    outcomes = []
    for outcome in process_archive(scans, folder, recipe, scheduler=scheduler, progress=progress):
        outcomes.append(outcome)
        say(f"[{len(outcomes)}/{len(scans)}] {outcome.status:<8}{outcome.scan.name}")
    statuses = [outcome.status for outcome in outcomes]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in ("done", "skipped", "failed"))
    say(f"Into the folder {folder}: {counts}.")
    for outcome in outcomes:
        if outcome.error:
            say(f"Error: {outcome.error}", stderr=True)
    return max(outcome.exit_status for outcome in outcomes)
