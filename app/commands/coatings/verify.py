"""`spectrarig angles verify` and `check`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ....base import InputError, SpectrarigError, new_file, require_new, unused_name
from ...progress_line import progress_line
from ...terminal import note, print_json, say, simulated_mark, table, wrote
from ..options import AsJson, argument, flag, option, output_file
from .options import DEFAULT_DATABASE, Database, Instrument, Operator, PanelsFile

if TYPE_CHECKING:
    from ....processing.coatings import Verification


def verify(
    scan: PanelsFile,
    outputs: Annotated[
        list[Path] | None, output_file("The verdicts (may be repeated)", ".csv", ".html", ".json", ".h5")
    ] = None,
    master: Annotated[
        str | None,
        option(
            "--master", "MASTER", "The master's scan or result, a panel of SCAN, or a master in the database."
        ),
    ] = None,
    master_name: Annotated[
        str | None, option("--master-name", "NAME", "Which panel, if the master's file holds several.")
    ] = None,
    tolerances: Annotated[
        Path | None,
        option("--tolerances", "FILE", "The limits; `init` writes an example. Default: the database's."),
    ] = None,
    model: Annotated[
        Path | None, option("--model", "FILE", "From `angles select`, to predict the angles not measured.")
    ] = None,
    database: Annotated[
        Path | None,
        option(
            "--database", "FILE", "Take the master from this file of masters, and record the verdicts there."
        ),
    ] = None,
    lot: Annotated[str | None, option("--lot", "NAME", "The lot to record, if the scan gives none.")] = None,
    operator: Operator = None,
    instrument: Instrument = None,
    plan: Annotated[
        Path | None,
        option(
            "--plan", "FILE", "The plan to write for undecided panels. Default: SCAN's name + -settle.toml."
        ),
    ] = None,
    each_angle: Annotated[
        bool, flag("--each-angle", "Print the colours at each angle, and every check.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Compare panels with a master. Exits with 1 unless every panel passes.

    A masters.db in the current folder gives the checks of the instrument. Without --tolerances, it also
    stands for --database.
    """
    from ....processing.coatings import verify_panels
    from ....processing.coatings.verification.lots import known_instrument_state, verify_lots

    plan = require_new(plan) if plan else unused_name(scan.parent / f"{scan.stem}-settle.toml")
    has_database = DEFAULT_DATABASE.is_file()
    if has_database and not (database or tolerances):
        database = DEFAULT_DATABASE
    progress = progress_line.titled("Judging")
    if database:
        if master_name:
            raise InputError("A master in the database has just one name. Give it with --master.")
        verification = verify_lots(
            scan,
            database,
            master,
            tolerances,
            model=model,
            lot=lot,
            operator=operator,
            instrument=instrument,
            progress=progress,
        )
    elif master is None or tolerances is None:
        raise InputError("There is nothing to judge by. Give --master and --tolerances, or --database.")
    elif lot or operator or (instrument and not has_database):
        raise InputError("--lot, --operator and --instrument are for the database. Give --database too.")
    else:
        state = known_instrument_state(scan, DEFAULT_DATABASE, instrument)
        verification = verify_panels(
            scan,
            master,
            tolerances,
            master_name=master_name,
            model=model,
            instrument_check=state,
            progress=progress,
        )
    note(verification.notes)
    if as_json:
        print_json(verification.to_json())
    else:
        _print_verification(verification, each_angle)
    if database:
        say(f"Recorded the verdicts in {database}.", stderr=as_json)
    for path in dict.fromkeys(outputs or ()):
        _write_verification(path, verification)
        say(wrote(path, verification.simulated), stderr=as_json)
    if _write_settling_plan(plan, verification):
        say(f"{wrote(plan)} Capture it and verify that scan, to settle the undecided panels.", stderr=as_json)
    raise typer.Exit(0 if verification.passed else 1)


def check(
    scan: Annotated[Path, argument("SCAN", "A scan of a black glass, a stable tile, or both.")],
    database: Database = DEFAULT_DATABASE,
    instrument: Instrument = None,
    operator: Operator = None,
    valid_hours: Annotated[float, option("--valid-hours", "HOURS", "How long the check stays valid.")] = 24,
    as_json: AsJson = False,
) -> None:
    """Check the goniometer's zero, wavelengths and repeatability. Exits with 1 if it fails."""
    from ....processing.coatings.verification.lots import check_instrument
    from ...summaries.coatings import check_table

    outcome = check_instrument(
        scan, database, instrument=instrument, operator=operator, valid_hours=valid_hours
    )
    if as_json:
        print_json(outcome.model_dump(mode="json"))
    else:
        table(*check_table(outcome.checks))
        say(f"{outcome.status.upper()}{simulated_mark(outcome.simulated)}: {outcome.instrument}.")
    say(f"Recorded the check in {database}.", stderr=as_json)
    raise typer.Exit(0 if outcome.status == "pass" else 1)


def _print_verification(verification: "Verification", each_angle: bool) -> None:
    from ...summaries.coatings import angle_table, batch_table, check_table, describe_flop

    record, master = verification.record, verification.master
    say(
        f"Against {record.master} (flop index {describe_flop(master.flop_index[0], master.flop_origin[0])}) at "
        f"{len(record.geometries)} angles; {record.conditions}{simulated_mark(verification.simulated)}."
    )
    for each_check in verification.verdicts[0].checks:
        # Any other status of the instrument is among each panel's reasons.
        if each_check.name == "instrument" and each_check.status in ("pass", "not measured"):
            say(f"Instrument: {each_check.finding}.")
    if each_angle:
        for each in (angle_table(verification, with_colours=True), check_table(verification.checks)):
            table(*each)
            say()
    table(*batch_table(record))


def _write_verification(path: Path, verification: "Verification") -> None:
    from .... import storage

    suffix = path.suffix.lower()
    if suffix == ".csv":
        verification.write_csv(path)
    elif suffix == ".h5":
        storage.write_angle_result(path, verification.result)
    else:
        if suffix == ".json":
            text = json.dumps(verification.to_json(), indent=2, ensure_ascii=False)
        else:
            from ...report.coatings import angle_result_page

            text = angle_result_page(verification.result)
        with new_file(path) as partial:
            partial.write_text(text, "utf-8")


def _write_settling_plan(path: Path, verification: "Verification") -> bool:
    geometries, panels = verification.settling_plan()
    if not panels:
        return False
    from ....acquisition import write_short_plan

    try:
        write_short_plan(path, geometries, verification.result.record.scan_details, panels)
    except SpectrarigError as error:
        # The verdicts stand, and so does their exit status.
        note([f"No plan was written for the undecided panels. {error}"])
        return False
    return True
