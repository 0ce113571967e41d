"""`spectrarig angles verify` and `check`."""

import json
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from ...base import InputError, SpectrarigError
from ..terminal import note, say, table

if TYPE_CHECKING:
    from ...processing.coatings import Verification

_DATABASE = Path("masters.db")

Operator: TypeAlias = Annotated[str | None, typer.Option(help="Who measured. Default: the scan's operator.")]
Instrument: TypeAlias = Annotated[
    str | None, typer.Option(help="The instrument's name in the database. Default: the scan's spectrometer.")
]


def verify(
    scan: Annotated[Path, typer.Argument(help="The panels' scan or result.")],
    master: Annotated[
        str | None,
        typer.Option(help="The master's scan or result, a panel of SCAN, or a master in the database."),
    ] = None,
    tolerances: Annotated[
        Path | None, typer.Option(help="Your limits; `init` writes an example. Default: the database's.")
    ] = None,
    master_name: Annotated[
        str | None, typer.Option(help="Which panel, if the master's file has several.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="Predict the angles that were not measured.")] = None,
    database: Annotated[
        Path | None,
        typer.Option(help="Take the master from this file of masters, and record the verdicts there."),
    ] = None,
    lot: Annotated[str | None, typer.Option(help="The lot to record, if the scan gives none.")] = None,
    operator: Operator = None,
    instrument: Instrument = None,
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
    """Compare panels with a master. Exits with 1 unless every panel passes.

    If this folder has a masters.db, its checks of the instrument count; without --tolerances, it is the database.
    """
    from ...base import require_new
    from ...processing.coatings import verify_panels

    for path in outputs or ():
        if require_new(path).suffix.lower() not in (".csv", ".html", ".json", ".h5"):
            raise InputError(f"The format of {path} is not known. End it in .csv, .html, .json or .h5.")
    plan = plan and require_new(plan)
    if database is None and tolerances is None and _DATABASE.is_file():
        database = _DATABASE
    if database is not None:
        from ...processing.coatings.verification.lots import verify_lots

        if master_name:
            raise InputError("A master in the database has just one name. Give it with --master.")
        verification = verify_lots(
            scan, database, master, tolerances, model=model, lot=lot, operator=operator, instrument=instrument
        )
    elif master is None or tolerances is None:
        raise InputError("There is nothing to judge by. Give --master and --tolerances, or --database.")
    elif lot or operator or (instrument and not _DATABASE.is_file()):
        raise InputError("--lot, --operator and --instrument are for the database. Give --database too.")
    else:
        options: dict[str, Any] = {"master_name": master_name, "model": model}
        if _DATABASE.is_file():
            from ...processing.coatings.verification.lots import known_instrument_state

            options["instrument_check"] = known_instrument_state(scan, _DATABASE, instrument)
        verification = verify_panels(scan, master, tolerances, **options)
    note(verification.notes)
    _print_verification(verification, each_angle)
    if database is not None:
        say(f"Recorded the verdicts in {database}")
    for path in dict.fromkeys(outputs or ()):
        _write_verification(path, verification)
        say(f"Wrote {path}")
    _write_settling_plan(plan or _unused_name(scan.with_name(f"{scan.stem}-settle.toml")), verification)
    raise typer.Exit(0 if verification.passed else 1)


def check(
    scan: Annotated[Path, typer.Argument(help="A scan of a black glass, a stable tile, or both.")],
    database: Annotated[Path, typer.Option(help="The file of masters and verdicts.")] = _DATABASE,
    instrument: Instrument = None,
    operator: Operator = None,
    valid_hours: Annotated[float, typer.Option(help="How long the check vouches for the instrument.")] = 24,
) -> None:
    """Check the goniometer's zero, wavelengths and repeatability. Exits with 1 if it fails."""
    from ...processing.coatings.verification.lots import check_instrument
    from ..summaries.coatings import check_table

    outcome = check_instrument(
        scan, database, instrument=instrument, operator=operator, valid_hours=valid_hours
    )
    table(*check_table(outcome.checks))
    say(
        f"{outcome.status.upper()}: {outcome.instrument}{simulated_mark(outcome.simulated)}. Recorded in {database}"
    )
    raise typer.Exit(0 if outcome.status == "pass" else 1)


def simulated_mark(simulated: bool) -> str:
    return " (SIMULATED data)" if simulated else ""


def _print_verification(verification: "Verification", each_angle: bool) -> None:
    from ..summaries.coatings import angle_table, batch_table, check_table, describe_flop

    record, master = verification.record, verification.master
    say(
        f"Against {record.master} (flop index {describe_flop(master.flop_index[0], master.flop_origin[0])}) at "
        f"{len(record.geometries)} angles; {record.conditions}{simulated_mark(verification.simulated)}."
    )
    if (instrument := verification.verdicts[0].checks[-1]).status in ("pass", "not measured"):
        say(f"Instrument: {instrument.finding}.")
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
