"""`spectrarig angles select`, `predict` and `interpolate`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

import typer

from ....base import InputError, require_new
from ...progress_line import progress_line
from ...terminal import counted, note, say, simulated_mark, table, wrote
from ..options import argument, choice, flag, option, output_file
from .options import PanelsFile

if TYPE_CHECKING:
    from ....processing.coatings.models.paper import PredictionRow, ReconstructionRow
    from ....storage import AngleResult
    from ....storage.coatings_records import AngleModelRecord

ResultFile: TypeAlias = Annotated[Path, output_file("The result", ".h5")]
_ANGLES = "such as 45as15 or the stage angle 120, separated by commas."


def select(
    scans: Annotated[list[Path], argument("SCAN...", "Dense scans of a family of panels, or their results.")],
    output: Annotated[Path, output_file("The model", ".h5")],
    n_angles: Annotated[int, option("--n-angles -n", "N", "How many angles to measure.", min=1)] = 7,
    method: Annotated[
        Literal["auto", "pca", "pca-wavelength", "qr", "cubic"],
        choice("--method", "How the angles are chosen, and the others predicted."),
    ] = "auto",
    force: Annotated[list[str] | None, option("--force", "ANGLES", f"Angles to include, {_ANGLES}")] = None,
    forbid: Annotated[list[str] | None, option("--forbid", "ANGLES", f"Angles to avoid, {_ANGLES}")] = None,
    plan: Annotated[
        Path | None,
        option("--plan", "FILE", "The short plan to write. Default: the model's name + -plan.toml."),
    ] = None,
    check_angle: Annotated[
        bool, flag("--check-angle", "Plan one more angle, to test each prediction against.")
    ] = False,
    folds: Annotated[
        int, option("--folds", "N", "How many groups of panels are left out in turn, to measure the error.")
    ] = 10,
    tables: Annotated[bool, flag("--tables", "Also print Tables 1 and 2 of Koirala et al.")] = False,
) -> None:
    """Find the best angles, and write a model and a plan that measures only those.

    Exits with 1, and writes no plan, if the model predicts too badly to be of use.
    """
    from .... import storage
    from ....processing import coatings
    from ....storage.coatings_records import AngleModelRecord

    plan = require_new(plan or output.with_name(f"{output.stem}-plan.toml"))
    if plan.resolve() == output.resolve():
        raise InputError(f"{plan} cannot be both the model and the plan. Give them different names.")
    model = coatings.select_angles(
        scans,
        n_angles,
        method,
        force=_split(force),
        forbid=_split(forbid),
        check_angle=check_angle,
        folds=folds,
        progress=progress_line.titled("Trying each method"),
    )
    record = model.record(AngleModelRecord)
    if tables:
        progress = progress_line.titled("Making the tables")
        _print_paper_tables(
            *coatings.paper_tables(scans, n_angles, method == "pca-wavelength", progress=progress)
        )
    _print_study(record)
    note(record.notes)
    storage.write_model(output, model)
    if not record.plan:
        say(wrote(output, record.simulated, "of use for its report only"))
        raise typer.Exit(1)
    from ....acquisition import write_short_plan

    write_short_plan(plan, record.plan, record.scan_details)
    say(wrote(f"{output} and {plan}", record.simulated))
    say("List your panels in the plan, then `spectrarig capture` it.")


def predict(
    scan: PanelsFile,
    output: ResultFile,
    model: Annotated[Path, option("--model", "FILE", "From `angles select`.")],
) -> None:
    """Fill in every angle of the model, and mark which values were measured."""
    from ....processing.coatings import predict_angles

    _write_filled(output, predict_angles(scan, model, progress=progress_line.titled("Predicting")))


def interpolate(
    scan: PanelsFile,
    output: ResultFile,
    at: Annotated[
        list[str] | None, option("--at", "ANGLES", f"The angles, {_ANGLES} Default: the six commercial ones.")
    ] = None,
) -> None:
    """Give a dense scan's values at standard angles, and mark which were interpolated."""
    from ....processing.coatings import interpolate_angles

    progress_line.titled("Interpolating")
    _write_filled(output, interpolate_angles(scan, _split(at) or None))


def _split(options: list[str] | None) -> list[str]:
    return [angle for option in options or () for angle in option.split(",") if angle.strip()]


def _write_filled(output: Path, result: "AngleResult") -> None:
    from ....storage import Origin, write_angle_result

    write_angle_result(output, result)
    note(result.record.notes)
    counts = Counter(Origin(each).name.lower() for each in sorted(result.origin[0].tolist()))
    origins = ", ".join(f"{count} {origin}" for origin, count in counts.items())
    panels, angles = counted(len(result.names), "panel"), counted(counts.total(), "angle")
    say(wrote(output, result.simulated, f"{panels} at {angles} ({origins})"))


def _print_study(record: "AngleModelRecord") -> None:
    from ....estimation.angles import describe_angles
    from ....processing.coatings import METHOD_TITLES
    from ...summaries.coatings import mean_and_worst, study_table

    accuracy = record.accuracy
    say(f"Mean (worst panel's) ΔE*ab of {accuracy.basis}{simulated_mark(record.simulated)}:")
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


def _print_paper_tables(
    reconstructions: list["ReconstructionRow"], predictions: list["PredictionRow"]
) -> None:
    def errors(row: "ReconstructionRow | PredictionRow") -> list[str]:
        return [
            f"{value:.3f}" for value in (row["mean_de"], row["worst_de"], row["mean_rmse"], row["worst_rmse"])
        ]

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
