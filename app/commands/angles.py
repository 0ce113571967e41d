"""`spectrarig angles select`, `predict` and `verify`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ...base import InputError
from ..terminal import Output, note, say, table

if TYPE_CHECKING:
    from ...processing.coatings import Verification

angles = typer.Typer(
    help="Choose the viewing angles that matter, predict the rest, and judge panels against a master.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_ANGLES_HELP = "as stage angles or as 45as15, separated by commas."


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
    """Find the best angles, and write a model and a plan that measures only those."""
    from ... import acquisition, processing, storage
    from ...base import require_new

    require_new(output)
    plan = require_new(plan or output.with_name(f"{output.stem}-plan.toml"))
    if plan.resolve() == output.resolve():
        raise InputError(f"{plan} cannot be both the model and the plan. Give them different names.")
    model = processing.select_angles(
        scans,
        n_angles,
        method,
        force=_split(force),
        forbid=_split(forbid),
        check_angle=check_angle,
        folds=folds,
    )
    note(model.details["notes"])
    if tables:
        _print_paper_tables(*processing.paper_tables(scans, n_angles, method == "pca-wavelength"))
    _print_study(model.details)
    storage.write_model(output, model)
    acquisition.write_short_plan(plan, model.details["plan_deg"], model.details["scan_details"])
    say(f"Wrote {output} and {plan}. List your panels in the plan, then `spectrarig capture` it.")


@angles.command()
def predict(
    scan: Annotated[Path, typer.Argument(help="A short scan, or its result.")],
    model: Annotated[Path, typer.Option(help="From `angles select`.")],
    output: Output,
) -> None:
    """Fill in every angle of the model, and mark which values were measured."""
    from ... import processing, storage
    from ...base import require_new

    require_new(output)
    result = processing.predict_angles(scan, model)
    storage.write_angle_result(output, result)
    note(result.details["notes"])
    say(
        f"Wrote {output}{' (SIMULATED data)' * result.simulated}: {len(result.names)} panels, each with "
        f"{result.measured[0].sum()} angles measured and {(~result.measured[0]).sum()} predicted."
    )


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
            "--output", "-o", help="A .csv table, an .html report or an .h5 result. May be repeated."
        ),
    ] = None,
    each_angle: Annotated[
        bool, typer.Option("--each-angle", help="Print the colours at each angle.")
    ] = False,
) -> None:
    """Compare panels with a master. Exits with 1 unless every panel passes."""
    from ... import processing
    from ...base import require_new

    for path in outputs or ():
        if require_new(path).suffix.lower() not in (".csv", ".html", ".h5"):
            raise InputError(f"The format of {path} is not known. End it in .csv, .html or .h5.")
    verification = processing.verify_panels(scan, master, tolerances, master_name=master_name, model=model)
    note(verification.result.details["notes"])
    _print_verification(verification, each_angle)
    for path in dict.fromkeys(outputs or ()):
        _write_verification(path, verification)
        say(f"Wrote {path}")
    raise typer.Exit(not verification.passed)


def _split(options: list[str] | None) -> list[str]:
    return [angle for option in options or () for angle in option.split(",") if angle.strip()]


def _print_study(details: dict[str, Any]) -> None:
    from ...estimation.angles import describe_angles
    from ...processing.coatings import METHOD_TITLES

    accuracy, by_count = details["accuracy"], dict[int, dict[str, str]]()
    for row in details["errors"]:
        by_count.setdefault(row["n_angles"], {})[METHOD_TITLES[row["method"]]] = _mean_and_worst(row)
    say(f"Mean (worst panel's) ΔE*ab of {accuracy['basis']}{' (SIMULATED data)' * details['simulated']}:")
    table(
        ["angles", *by_count[accuracy["n_angles"]]],
        ([count, *row.values()] for count, row in by_count.items()),
    )
    for name, row in details["standards"].items():
        say(
            f"From the {row['n_angles']} {name} angles, by {METHOD_TITLES[row['method']]}: {_mean_and_worst(row)}"
        )
    say(f"\nMeasure at {describe_angles(details['selected_deg'], details['incidence_deg'])}.")
    if details["check_deg"] is not None:
        say(f"Check at {describe_angles(details['check_deg'], details['incidence_deg'])}.")
    say(f"Expect ΔE*ab {accuracy['mean_de']:.2f} and RMSE {accuracy['mean_rmse']:.4f} on panels like these.")


def _mean_and_worst(row: dict[str, Any]) -> str:
    return f"{row['mean_de']:.2f} ({row['worst_de']:.1f})"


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
        (
            [row["n_angles"], *errors(row), " ".join(f"{x:g}" for x in row["selected_deg"])]
            for row in predictions
        ),
    )
    say()


def _print_verification(verification: "Verification", each_angle: bool) -> None:
    def figure(value: float, form: str = ".2f") -> str:
        return "-" if math.isnan(value) else format(value, form)

    panels, master = verification.panels, verification.master
    say(
        f"Against {master.names[0]} (flop index {figure(master.flop_index[0], '.1f')}) at {len(panels.view_deg)} "
        f"angles; {verification.conditions}{' (SIMULATED data)' * verification.result.simulated}."
    )
    if each_angle:
        differences = dict(
            zip(verification.differences, ("ΔL*", "Δa*", "Δb*", "ΔC*", "ΔH*", "ΔE"), strict=True)
        )
        table(
            ["panel", "angle", "L*", "a*", "b*", "C*", "h", *differences.values(), "within", "values"],
            (
                [
                    row["panel"],
                    row["angle"],
                    *(figure(row[name]) for name in (*"LabCh", *differences)),
                    row["within_limits"],
                    row["faults"] or row["values"],
                ]
                for row in verification.rows()
            ),
        )
        say()
    flops = [
        figure(flop, ".1f") + " (predicted)" * (not measured and not math.isnan(flop))
        for flop, measured in zip(panels.flop_index, panels.flop_measured, strict=True)
    ]
    table(
        ["panel", "verdict", "flop index", "reason"],
        (
            [each.name, each.status.upper(), flop, each.reason]
            for each, flop in zip(verification.verdicts, flops, strict=True)
        ),
    )


def _write_verification(path: Path, verification: "Verification") -> None:
    from ... import storage

    if path.suffix.lower() == ".csv":
        verification.write_csv(path)
    elif path.suffix.lower() == ".h5":
        storage.write_angle_result(path, verification.as_result())
    else:
        from ..report.coatings import angle_result_page

        with storage.new_file(path) as partial:
            partial.write_text(angle_result_page(verification.as_result()), "utf-8")
