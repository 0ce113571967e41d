"""`spectrarig angles select`, `predict` and `interpolate`, and the group that also holds `verify` and `check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ...base import InputError
from ..terminal import Output, note, progress, say, table
from .angles_verify import check, simulated_mark, verify

if TYPE_CHECKING:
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


angles.command()(verify)
angles.command()(check)


def _split(options: list[str] | None) -> list[str]:
    return [angle for option in options or () for angle in option.split(",") if angle.strip()]


def _write_filled(output: Path, result: "AngleResult", origin: str) -> None:
    from ...storage import write_angle_result

    write_angle_result(output, result)
    note(result.record.notes)
    say(
        f"Wrote {output}{simulated_mark(result.simulated)}: each panel has "
        f"{result.measured[0].sum()} angles measured and {(~result.measured[0]).sum()} {origin}."
    )


def _print_study(record: "AngleModelRecord") -> None:
    from ...estimation.angles import describe_angles
    from ...processing.coatings import METHOD_TITLES
    from ..summaries.coatings import mean_and_worst, study_table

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
