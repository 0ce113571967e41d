"""`spectrarig compare`: the estimators side by side, as in the paper's tables."""

from pathlib import Path
from typing import Annotated

import typer

from ..terminal import Scale, note, progress, say, table

Lamp = Annotated[str, typer.Option(help="A CIE illuminant, or a file with a measured lamp.")]
Sensor = Annotated[
    Path | None, typer.Option(help="The sensor's sensitivity, or a colour sensor's three; flat if not given.")
]
Wavelengths = Annotated[
    str, typer.Option(metavar="FIRST,LAST,STEP", help="Where spectra are estimated, in nm.")
]
DEFAULT_WAVELENGTHS = "400,700,10"


def compare(
    training: Annotated[Path, typer.Argument(help="The spectra to learn from, such as a chart's.")],
    tests: Annotated[list[Path], typer.Argument(help="Other spectra to score on.")],
    system: Annotated[Path | None, typer.Option(help="F: filter × lamp × sensor for each band.")] = None,
    filters: Annotated[Path | None, typer.Option(help="Transmittances, to build F from instead.")] = None,
    lamp: Lamp = "D65",
    sensor: Sensor = None,
    wavelengths: Wavelengths = DEFAULT_WAVELENGTHS,
    method: Annotated[list[str] | None, typer.Option(help="Only this method; may be repeated.")] = None,
    noise: Annotated[
        bool, typer.Option("--noise", help="Add one pixel's noise to the test responses.")
    ] = False,
    scale: Scale = None,
) -> None:
    """Score every method on measured spectra, seen through a simulated camera."""
    from ...base import InputError
    from ...estimation.filters import filter_system
    from ...estimation.reflectance import METHODS, TYPICAL_NOISE, compare_methods
    from ...spectra import load_illuminant, read_spectra
    from ...spectra.grid import describe_grid, parse_wavelengths

    if system and not filters and (lamp, sensor, wavelengths) == ("D65", None, DEFAULT_WAVELENGTHS):
        camera = read_spectra(system, "emission")
    elif filters and not system:
        camera = filter_system(
            read_spectra(filters, "transmittance"),
            parse_wavelengths(wavelengths),
            load_illuminant(lamp),
            read_spectra(sensor, "emission") if sensor else None,
        )
    else:
        raise InputError(
            "Describe the camera with --system alone, or with --filters and any of --lamp, --sensor and --wavelengths."
        )
    sets = [read_spectra(path, scale=scale) for path in (training, *tests)]
    pixel_noise = TYPICAL_NOISE if noise else None
    with progress("Fitting") as advance:
        comparison = compare_methods(
            sets[0], sets[1:], camera, method or METHODS, noise=pixel_noise, progress=advance
        )

    scores, header = comparison.scores, [score.method.upper() for score in comparison.scores]
    rows = [(f"{training.stem} (training)", [score.training for score in scores])]
    rows += [(path.stem, [score.tests[index] for score in scores]) for index, path in enumerate(tests)]
    if len(tests) > 1:
        rows.append(("all test sets", [score.pooled for score in scores]))
    grid = describe_grid(comparison.wavelengths_nm)
    say(f"Simulated responses of {len(camera)} bands, {'with' if noise else 'no'} noise, over {grid}.\n")
    table(
        ["RMSE, mean (max)", *header],
        [(name, *(f"{e.mean_rmse:.4f} ({e.max_rmse:.4f})" for e in row)) for name, row in rows],
    )
    say()
    table(
        ["ΔE94, mean (max)", *header],
        [(name, *(f"{e.mean_delta_e94:.2f} ({e.max_delta_e94:.2f})" for e in row)) for name, row in rows],
    )
    say()
    table(
        ["Time, ms", *header],
        [
            ("fit", *(f"{1e3 * s.fit_s:.1f}" for s in scores)),
            ("predict", *(f"{1e3 * s.predict_s:.2f}" for s in scores)),
        ],
    )
    note(text for each in sets for text in each.notes)
