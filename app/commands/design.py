"""`spectrarig filters` and `compare`: trying filters and estimators on a simulated camera."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

from ...base import InputError
from ..progress_line import progress_line
from ..terminal import note, print_json, say, table, wrote
from . import options
from .options import AsJson, Paints, Scale, TableLayout, argument, flag, option, output_file

if TYPE_CHECKING:
    from ...estimation.filters.choice import FilterSet
    from ...estimation.reflectance.comparison import MethodScore

Lamp: TypeAlias = Annotated[
    str, option("--lamp", "LAMP", "The rig's lamp: a CIE illuminant's name, or a measured lamp's file.")
]
Sensitivity: TypeAlias = Annotated[
    Path | None,
    option("--sensor", "FILE", "The sensor's sensitivity, or a colour sensor's three. Default: flat."),
]
Wavelengths: TypeAlias = Annotated[str, options.wavelengths_option()]
_LAMP = "D65"
_WAVELENGTHS = "400,700,10"


def filters(
    catalogue: Annotated[Path, argument("CATALOGUE", "The transmittance of each filter on offer.")],
    output: Annotated[
        Path | None, output_file("A plot of the error against the count, and of the bands", ".png")
    ] = None,
    count: Annotated[
        int | None,
        option("--count -k", "N", "How many filters. Default: 5, or 2 for a colour sensor.", min=1),
    ] = None,
    lamp: Lamp = _LAMP,
    sensor: Sensitivity = None,
    paints: Paints = None,
    own: Annotated[list[str] | None, option("--own", "NAME", "A filter to keep. May be repeated.")] = None,
    white_electrons: Annotated[
        float, option("--white-electrons", "N", "One pixel's signal on white, well exposed.")
    ] = 30_000,
    read_electrons: Annotated[float, option("--read-electrons", "N", "One pixel's read noise.")] = 15,
    longest_exposure: Annotated[
        float, option("--longest-exposure", "N", "As a multiple of the exposure with no filter.")
    ] = 50,
    wavelengths: Wavelengths = _WAVELENGTHS,
    scale: Scale = None,
    layout: TableLayout = None,
    as_json: AsJson = False,
) -> None:
    """Choose the filters that give the best spectra and colours.

    --scale and --layout describe the paints, or without them the catalogue.
    """
    from ...estimation import ExposureLimits, choose_filters
    from ...spectra import load_illuminant, load_spectra
    from ...spectra.grid import describe_grid

    if paints:
        offered = load_spectra(catalogue, "transmittance")
        library = load_spectra(paints, scale=scale, layout=layout)
    else:
        offered = load_spectra(catalogue, "transmittance", scale, layout)
        library = None
    channels = load_spectra(sensor, "emission") if sensor else None
    sets = choose_filters(
        offered,
        count or (2 if channels and len(channels) > 1 else 5),
        lamp=load_illuminant(lamp),
        sensor=channels,
        paints=library,
        owned=own or (),
        exposure=ExposureLimits(white_electrons, read_electrons, longest_exposure),
        wavelengths_nm=options.wavelengths_nm(wavelengths),
        progress=progress_line.titled("Choosing filters"),
    )
    if as_json:
        print_json([_filter_set_json(each) for each in sets])
    else:
        _print_filter_sets(sets)
    grid = describe_grid(sets[-1].system.wavelengths_nm)
    outside = f"Light outside {grid} is taken as blocked, by a UV/IR cut filter."
    note([*offered.notes, *(library.notes if library else ()), outside])
    if output:
        from ..report.filter_choice import write_filter_plot

        write_filter_plot(output, sets)
        say(wrote(output), stderr=as_json)


def compare(
    training: Annotated[Path, argument("TRAINING", "The spectra to learn from, such as a chart's.")],
    tests: Annotated[list[Path], argument("TEST...", "Other spectra to score on.")],
    system: Annotated[
        Path | None, option("--system", "FILE", "The camera: filter × lamp × sensor for each band.")
    ] = None,
    filters: Annotated[
        Path | None, option("--filters", "FILE", "Transmittances, to build the camera from instead.")
    ] = None,
    lamp: Lamp = _LAMP,
    sensor: Sensitivity = None,
    wavelengths: Wavelengths = _WAVELENGTHS,
    methods: Annotated[
        list[str] | None,
        option("--method", "NAME", "One of `calibrate`'s methods. May be repeated. Default: all."),
    ] = None,
    noise: Annotated[bool, flag("--noise", "Add one pixel's noise to the test responses.")] = False,
    scale: Scale = None,
    layout: TableLayout = None,
    as_json: AsJson = False,
) -> None:
    """Score every method on measured spectra, seen through a simulated camera."""
    from ...estimation.filters import filter_system
    from ...estimation.reflectance import METHODS, TYPICAL_NOISE, compare_methods
    from ...spectra import load_illuminant, load_spectra
    from ...spectra.grid import describe_grid, parse_wavelengths

    if system and not filters and (lamp, sensor, wavelengths) == (_LAMP, None, _WAVELENGTHS):
        camera = load_spectra(system, "emission")
    elif filters and not system:
        camera = filter_system(
            load_spectra(filters, "transmittance"),
            parse_wavelengths(wavelengths),
            load_illuminant(lamp),
            load_spectra(sensor, "emission") if sensor else None,
        )
    else:
        raise InputError(
            "Describe the camera with --system alone, or with --filters and any of --lamp, --sensor and --wavelengths."
        )
    sets = [each for each in options.load_reflectances([training, *tests], scale, layout) if each]
    comparison = compare_methods(
        sets[0],
        sets[1:],
        camera,
        [name.lower() for name in methods or METHODS],
        noise=TYPICAL_NOISE if noise else None,
        progress=progress_line.titled("Fitting"),
    )
    if as_json:
        print_json([asdict(score) for score in comparison.scores])
    else:
        grid = describe_grid(comparison.wavelengths_nm)
        say(f"Simulated responses of {len(camera)} bands, {'with' if noise else 'no'} noise, over {grid}.\n")
        _print_scores(comparison.scores, training, tests)
    note(text for each in sets for text in each.notes)


def _filter_set_json(chosen: "FilterSet") -> dict[str, object]:
    errors = {"rmse": chosen.rmse, "delta_e94": chosen.delta_e94}
    return {"filters": chosen.filters, "exposures": chosen.exposures.tolist(), **errors}


def _print_filter_sets(sets: list["FilterSet"]) -> None:
    say("Mean errors for one noisy pixel, on simulated paints:")
    table(
        ["count", "RMSE", "ΔE94", "filters"],
        [(len(s.filters), f"{s.rmse:.4f}", f"{s.delta_e94:.2f}", ", ".join(s.filters)) for s in sets],
    )
    best = sets[-1]
    say()
    table(
        [f"the best {len(best.filters)}", "exposure, × unfiltered"],
        zip(best.filters, (f"{time:.1f}" for time in best.exposures), strict=True),
    )


def _print_scores(scores: tuple["MethodScore", ...], training: Path, tests: list[Path]) -> None:
    header = [score.method.upper() for score in scores]
    rows = [(f"{training.stem} (training)", [score.training for score in scores])]
    rows += [(path.stem, [score.tests[index] for score in scores]) for index, path in enumerate(tests)]
    if len(tests) > 1:
        rows.append(("all test sets", [score.pooled for score in scores]))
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
