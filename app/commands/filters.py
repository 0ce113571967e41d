"""`spectrarig filters`: the best filters from a catalogue."""

from pathlib import Path
from typing import Annotated

import typer

from ..terminal import Scale, note, progress, say, table
from .compare import DEFAULT_WAVELENGTHS, Lamp, Sensor, Wavelengths


def filters(
    catalogue: Annotated[Path, typer.Argument(help="The transmittance of each filter on offer.")],
    count: Annotated[
        int | None, typer.Option("--count", "-k", help="How many filters: 5, or 2 for a colour sensor.")
    ] = None,
    lamp: Lamp = "D65",
    sensor: Sensor = None,
    paints: Annotated[Path | None, typer.Option(help="Paints like those to be imaged.")] = None,
    own: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A filter to keep; may be repeated.")
    ] = None,
    white_electrons: Annotated[
        float, typer.Option(help="One pixel's signal on white, well exposed.")
    ] = 30_000,
    read_electrons: Annotated[float, typer.Option(help="One pixel's read noise.")] = 15,
    longest_exposure: Annotated[
        float, typer.Option(help="As a multiple of the exposure with no filter.")
    ] = 50,
    wavelengths: Wavelengths = DEFAULT_WAVELENGTHS,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A PNG of error against count, and the chosen bands."),
    ] = None,
    scale: Scale = None,
) -> None:
    """Choose the filters that give the best spectra and colours."""
    from ...base import InputError, require_new
    from ...estimation import ExposureLimits, choose_filters
    from ...spectra import load_illuminant, read_spectra
    from ...spectra.grid import describe_grid, parse_wavelengths
    from ..report.filter_choice import write_filter_plot

    if output and require_new(output).suffix.lower() != ".png":
        raise InputError(f"The plot is a PNG picture. End {output} in .png.")
    # Only paints can be ambiguous, so where there are any, the scale is theirs.
    offered = read_spectra(catalogue, "transmittance", None if paints else scale)
    library = read_spectra(paints, scale=scale) if paints else None
    channels = read_spectra(sensor, "emission") if sensor else None
    if count is None:
        count = 2 if channels and len(channels) > 1 else 5
    with progress("Choosing filters") as advance:
        sets = choose_filters(
            offered,
            count,
            lamp=load_illuminant(lamp),
            sensor=channels,
            paints=library,
            owned=own or (),
            exposure=ExposureLimits(white_electrons, read_electrons, longest_exposure),
            wavelengths_nm=parse_wavelengths(wavelengths),
            progress=advance,
        )
    say("Mean errors for one noisy pixel, on simulated paints:")
    table(
        ["count", "RMSE", "ΔE94", "filters"],
        [(len(s.filters), f"{s.rmse:.4f}", f"{s.delta_e94:.2f}", ", ".join(s.filters)) for s in sets],
    )
    best = sets[-1].system
    say()
    table(
        [f"the best {count}", "exposure, × unfiltered"],
        zip(sets[-1].filters, (f"{time:.1f}" for time in sets[-1].exposures), strict=True),
    )
    outside = (
        f"Light outside {describe_grid(best.wavelengths_nm)} is taken as blocked, by a UV/IR cut filter."
    )
    note([*offered.notes, *(library.notes if library else ()), outside])
    if output:
        write_filter_plot(output, sets)
        say(f"Wrote {output}.")
