"""`spectrarig angles select`, `predict`, `interpolate` and `verify`."""

import json
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ...base import InputError, SpectrarigError
from ..terminal import Output, note, progress, say, table

if TYPE_CHECKING:
    from ...processing.coatings import Verification
    from ...storage import AngleResult
    from ...storage.coatings_records import AngleModelRecord

angles = typer.Typer(
    help="Choose the viewing angles that matter, predict the rest, and judge panels against a master.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_ANGLES_HELP = "such as 45as15 or the stage angle 120, separated by commas."


@angles.command()
def select(
    scans: Annotated[list[Path], typer.Argument(help="Dense scans of a family of panels, or their results.")],
    output: Output,
    n_angles: Annotated[int, typer.Option("--n-angles", "-n", help="How many angles to measure.")] = 7,
    method: Literal["auto", "pca", "pca-wavelength", "qr", "cubic"] = "auto",
    force: Annotated[list[str] | None, typer.Option(help=f"Angles to include, {_ANGLES_HELP}")] = None,
    forbid: Annotated[list[str] | None, typer.Option(help=f"Angles to avoid, {_ANGLES_HELP}")] = None,
    plan: Annotated[
        Path | None, typer.Option(help="The short plan. Default: OUTPUT's name + -plan.toml.")
    ] = None,
    check_angle: Annotated[
        bool, typer.Option("--check-angle", help="Plan one more angle, to test each prediction against.")
    ] = False,
    folds: Annotated[int, typer.Option(help="As many as there are panels leaves one out at a time.")] = 10,
    tables: Annotated[bool, typer.Option("--tables", help="Also print the paper's Tables 1 and 2.")] = False,
) -> None:
    """Find the best angles, and write a model and a plan that measures only those.

    Exits with 1, and writes no plan, if the model predicts too badly to be of use.
    """
    from ... import storage
    from ...base import require_new
    from ...processing import coatings
    from ...storage.coatings_records import AngleModelRecord

    require_new(output)
    plan = require_new(plan or output.with_name(f"{output.stem}-plan.toml"))
    if plan.resolve() == output.resolve():
        raise InputError(f"{plan} cannot be both the model and the plan. Give them different names.")
    with progress("Trying each method") as advance:
        options: dict[str, Any] = {"check_angle": check_angle, "folds": folds, "progress": advance}
        model = coatings.select_angles(
            scans, n_angles, method, force=_split(force), forbid=_split(forbid), **options
        )
    record = model.record(AngleModelRecord)
    if tables:
        _print_paper_tables(*coatings.paper_tables(scans, n_angles, method == "pca-wavelength"))
    _print_study(record)
    note(record.notes)
    storage.write_model(output, model)
    if not record.plan:
        say(f"Wrote {output}, for its report only.")
        raise typer.Exit(1)
    from ...acquisition import write_short_plan

    write_short_plan(plan, record.plan, record.scan_details)
    say(f"Wrote {output} and {plan}. List your panels in the plan, then `spectrarig capture` it.")


@angles.command()
def predict(
    scan: Annotated[Path, typer.Argument(help="A short scan, or its result.")],
    model: Annotated[Path, typer.Option(help="From `angles select`.")],
    output: Output,
) -> None:
    """Fill in every angle of the model, and mark which values were measured."""
    from ...base import require_new
    from ...processing.coatings import predict_angles

    _write_filled(require_new(output), predict_angles(scan, model), "predicted")


@angles.command()
def interpolate(
    scan: Annotated[Path, typer.Argument(help="A dense scan, or its result.")],
    output: Output,
    at: Annotated[
        list[str] | None, typer.Option(help=f"The angles, {_ANGLES_HELP} Default: the six commercial ones.")
    ] = None,
) -> None:
    """Give a dense scan's values at standard angles, and mark which were interpolated."""
    from ...base import require_new
    from ...processing.coatings import interpolate_angles

    _write_filled(require_new(output), interpolate_angles(scan, _split(at) or None), "interpolated")


@angles.command()
def verify(
    scan: Annotated[Path, typer.Argument(help="The panels' scan or result.")],
    master: Annotated[str, typer.Option(help="The master's scan or result, or the name of a panel in SCAN.")],
    tolerances: Annotated[Path, typer.Option(help="Your limits; `init` writes an example.")],
    master_name: Annotated[
        str | None, typer.Option(help="Which panel, if the master's file has several.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="Predict the angles that were not measured.")] = None,
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--output", "-o", help="A .csv table, an .html report, .json or an .h5 result. May be repeated."
        ),
    ] = None,
    plan: Annotated[
        Path | None,
        typer.Option(help="The plan that settles undecided panels. Default: SCAN's name + -settle.toml."),
    ] = None,
    each_angle: Annotated[
        bool, typer.Option("--each-angle", help="Print the colours at each angle, and every check.")
    ] = False,
) -> None:
    """Compare panels with a master. Exits with 1 unless every panel passes."""
    from ...base import require_new
    from ...processing.coatings import verify_panels

    for path in outputs or ():
        if require_new(path).suffix.lower() not in (".csv", ".html", ".json", ".h5"):
            raise InputError(f"The format of {path} is not known. End it in .csv, .html, .json or .h5.")
    plan = plan and require_new(plan)
    verification = verify_panels(scan, master, tolerances, master_name=master_name, model=model)
    note(verification.notes)
    _print_verification(verification, each_angle)
    for path in dict.fromkeys(outputs or ()):
        _write_verification(path, verification)
        say(f"Wrote {path}")
    _write_settling_plan(plan or _unused_name(scan.with_name(f"{scan.stem}-settle.toml")), verification)
    raise typer.Exit(not verification.passed)


def _split(options: list[str] | None) -> list[str]:
    return [angle for option in options or () for angle in option.split(",") if angle.strip()]


def _marked(simulated: bool) -> str:
    return " (SIMULATED data)" if simulated else ""


def _write_filled(output: Path, result: "AngleResult", origin: str) -> None:
    from ...storage import write_angle_result

    write_angle_result(output, result)
    note(result.record.notes)
    say(
        f"Wrote {output}{_marked(result.simulated)}: {len(result.names)} panels, each with "
        f"{result.measured[0].sum()} angles measured and {(~result.measured[0]).sum()} {origin}."
    )


def _print_study(record: "AngleModelRecord") -> None:
    from ...estimation.angles import describe_angles
    from ...processing.coatings import METHOD_TITLES
    from ..summaries.coatings import mean_and_worst, study_table

    accuracy = record.accuracy
    say(f"Mean (worst panel's) ΔE*ab of {accuracy.basis}{_marked(record.simulated)}:")
    table(*study_table(record))
    for name, error in record.standards.items():
        say(
            f"From the {error.n_angles} {name} angles, by {METHOD_TITLES[error.method]}: {mean_and_worst(error)}"
        )
    if record.plan:
        say(f"\nMeasure at {describe_angles(record.selected)}.")
        if record.check:
            say(f"Check at {describe_angles([record.check])}.")
        say(f"Expect ΔE*ab {accuracy.mean_de:.2f} and RMSE {accuracy.mean_rmse:.4f} on panels like these.")


def _print_paper_tables(reconstructions: list[dict[str, Any]], predictions: list[dict[str, Any]]) -> None:
    def errors(row: dict[str, Any]) -> list[str]:
        return [f"{row[name]:.3f}" for name in ("mean_de", "worst_de", "mean_rmse", "worst_rmse")]

    columns = ["mean ΔE", "max ΔE", "mean RMSE", "max RMSE"]
    say("Table 1. Reconstruction from principal components (training error)")
    table(
        ["components", "fidelity %", *columns],
        ([row["components"], f"{100 * row['fidelity']:.2f}", *errors(row)] for row in reconstructions),
    )
    say("\nTable 2. Prediction from the best angles (training error)")
    table(
        ["angles", *columns, "best angles"],
        ([row["n_angles"], *errors(row), " ".join(row["selected"])] for row in predictions),
    )
    say()


def _print_verification(verification: "Verification", each_angle: bool) -> None:
    from ..summaries.coatings import angle_table, batch_table, check_table, describe_flop

    record, master = verification.record, verification.master
    say(
        f"Against {record.master} (flop index {describe_flop(master.flop_index[0], master.flop_origin[0])}) at "
        f"{len(record.geometries)} angles; {record.conditions}{_marked(verification.simulated)}."
    )
    if each_angle:
        for each in (angle_table(verification, with_colours=True), check_table(verification.checks)):
            table(*each)
            say()
    table(*batch_table(record))


def _write_verification(path: Path, verification: "Verification") -> None:
    from ... import storage

    suffix = path.suffix.lower()
    if suffix == ".csv":
        verification.write_csv(path)
    elif suffix == ".h5":
        storage.write_angle_result(path, verification.result)
    else:
        if suffix == ".json":
            text = json.dumps(verification.to_json(), indent=2, ensure_ascii=False)
        else:
            from ..report.coatings import angle_result_page

            text = angle_result_page(verification.result)
        with storage.new_file(path) as partial:
            partial.write_text(text, "utf-8")


def _write_settling_plan(path: Path, verification: "Verification") -> None:
    geometries, panels = verification.settling_plan()
    if not panels:
        return
    from ...acquisition import write_short_plan

    try:
        write_short_plan(path, geometries, verification.result.record.scan_details, panels)
    except SpectrarigError as error:
        # The verdicts stand, and so does their exit status.
        note([f"No plan was written for the doubtful panels. {error}"])
    else:
        say(f"Wrote {path}. Capture it and verify that scan, to settle the panels in doubt.")


def _unused_name(path: Path) -> Path:
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(each for each in chain([path], numbered) if not each.exists())
