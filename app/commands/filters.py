"""`spectrarig filters`: the best filters from a catalogue."""

from pathlib import Path
from typing import Annotated

import typer

from ..terminal import Scale, note, numbers, say, table
from .compare import DEFAULT_WAVELENGTHS, Lamp, Sensor, Wavelengths


def filters(
    catalogue: Annotated[Path, typer.Argument(help="The transmittance of each filter on offer.")],
    count: Annotated[int, typer.Option("--count", "-k", help="How many filters the wheel is to hold.")] = 5,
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
    from ...estimation import Exposure, choose_filters
    from ...processing import read_illuminant
    from ...spectra import InputError, describe_grid, read_spectra, wavelength_grid
    from ...storage import new_file, require_new
    from ..report.page import styled_figure

    if output and require_new(output).suffix.lower() != ".png":
        raise InputError(f"The plot is a PNG picture. End {output} in .png.")
    offered = read_spectra(catalogue, "transmittance", scale)
    sets = choose_filters(
        offered,
        count,
        lamp=read_illuminant(lamp),
        sensor=read_spectra(sensor, "emission") if sensor else None,
        paints=read_spectra(paints) if paints else None,
        owned=own or (),
        exposure=Exposure(white_electrons, read_electrons, longest_exposure),
        wavelengths_nm=wavelength_grid(*numbers(wavelengths, 3, "--wavelengths", DEFAULT_WAVELENGTHS)),
    )
    say("Mean errors for one noisy pixel, on simulated paints:")
    table(
        ["count", "RMSE", "ΔE94", "filters"],
        [(len(s.system), f"{s.rmse:.4f}", f"{s.delta_e94:.2f}", ", ".join(s.system.names)) for s in sets],
    )
    best = sets[-1].system
    say()
    table(
        [f"the best {count}", "exposure, × unfiltered"],
        zip(best.names, (f"{time:.1f}" for time in sets[-1].exposures), strict=True),
    )
    outside = (
        f"Light outside {describe_grid(best.wavelengths_nm)} is taken as blocked, by a UV/IR cut filter."
    )
    note([*offered.notes, outside])
    if output:
        with new_file(output) as partial, styled_figure(12, 3.4) as figure:
            spectral, colour, bands = figure.subplots(1, 3, width_ratios=(2, 2, 5))
            counts = [len(each.system) for each in sets]
            for axes, name, errors in (
                (spectral, "RMSE", [s.rmse for s in sets]),
                (colour, "ΔE94", [s.delta_e94 for s in sets]),
            ):
                axes.plot(counts, errors, "o-")
                axes.set(
                    xlabel="filters", xticks=counts, ylim=(0, None), title=f"Mean {name}, simulated paints"
                )
            bands.legend(
                bands.plot(best.wavelengths_nm, best.values.T),
                best.names,
                loc="upper left",
                bbox_to_anchor=(1, 1),
            )
            bands.set(xlabel="wavelength, nm", title="Filter × lamp × sensor, each of unit sum")
            figure.savefig(partial, format="png")
        say(f"Wrote {output}.")
