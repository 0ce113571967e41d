"""`spectrarig masters add`, `list`, `match`, `history` and `certificate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

from ....base import InputError, new_file, some, suggest
from ...terminal import note, print_json, say, simulated_mark, table, wrote
from ..options import AsJson, argument, count_option, flag, option, output_file
from .options import DEFAULT_DATABASE, Database, PanelsFile

if TYPE_CHECKING:
    from ....storage import AngleResult

PanelName: TypeAlias = Annotated[
    str | None, option("--panel", "NAME", "Which panel, if the scan holds several.")
]
MasterName: TypeAlias = Annotated[str, argument("MASTER", "A master's name.")]


def add(
    scan: PanelsFile,
    database: Database = DEFAULT_DATABASE,
    panel: PanelName = None,
    every_panel: Annotated[bool, flag("--all", "Add each panel as a master of its own.")] = False,
    name: Annotated[str | None, option("--name", "NAME", "The master's name. Default: the panel's.")] = None,
    tolerances: Annotated[
        Path | None,
        option("--tolerances", "FILE", "The limits; `init` writes an example. Default: the last version's."),
    ] = None,
    operator: Annotated[str | None, option("--operator", "NAME", "Who approved it.")] = None,
    remark: Annotated[str | None, option("--note", "TEXT", "A remark to keep with this version.")] = None,
) -> None:
    """Keep a panel as a master. A name that is there already gets a new version."""
    from ....base.settings import load_settings
    from ....processing.coatings.tolerances import Tolerances
    from ....processing.masters import open_masters

    if every_panel and (panel or name):
        raise InputError("--all adds every panel under its own name. Leave out --panel and --name.")
    limits = load_settings(tolerances, Tolerances) if tolerances else None
    panels = _panels(scan, panel)
    if len(panels) > 1 and not every_panel:
        names = some([each.names[0] for each in panels])
        raise InputError(
            f"{scan} holds {len(panels)} panels ({names}). Choose one with --panel, or give --all."
        )
    with open_masters(database, create=True) as opened:
        for each in panels:
            master = opened.add(each, name, limits, operator or "", remark or "")
            say(
                f"Added {master.name}, version {master.version}, to {database}{simulated_mark(each.simulated)}."
            )
            if unmeasured := int((~each.measured).sum()):
                note([f"{unmeasured} of its angles were predicted or interpolated, not measured."])
            if masked := int(each.mask.any(axis=-1).sum()):
                note([f"{masked} of its angles have masked values. `angles verify` says if that matters."])
            if limits is None and master.tolerances:
                note([f"It keeps its last version's tolerances: {master.tolerances.describe()}."])


def list_(
    name: Annotated[str | None, argument("[MASTER]", "A master, to list its versions.")] = None,
    database: Database = DEFAULT_DATABASE,
    as_json: AsJson = False,
) -> None:
    """List the masters, or one master's versions."""
    from ....processing.masters import open_masters
    from ...summaries.masters import master_rows

    with open_masters(database) as opened:
        entries = opened.masters() if name is None else opened.versions(name)
        limits = None if name is None else opened.get(name).tolerances
    if as_json:
        print_json([entry._asdict() for entry in entries])
        return
    table(*master_rows(entries))
    if limits:
        say(f"\nTolerances now: {limits.describe()}.")


def match(
    scan: PanelsFile,
    database: Database = DEFAULT_DATABASE,
    panel: PanelName = None,
    count: Annotated[int, count_option("How many masters to list.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Find the masters nearest to each panel, by mean ΔE*ab (D65, 10°) over all shared angles."""
    from ....processing.masters import open_masters
    from ...summaries.masters import match_rows

    with open_masters(database) as opened:
        nearest = {each.names[0]: opened.match(each, count) for each in _panels(scan, panel)}
    if as_json:
        print_json({name: [each._asdict() for each in matches] for name, matches in nearest.items()})
        return
    for name, matches in nearest.items():
        if matches:
            say(f"Nearest to {name}:")
            table(*match_rows(matches))
        else:
            say(f"No master shares three good angles, under one illuminant, with {name}.")
        say()


def history(
    name: MasterName,
    database: Database = DEFAULT_DATABASE,
    output: Annotated[Path | None, output_file("The control charts", ".html")] = None,
    last: Annotated[int, option("--last", "N", "How many of the latest lots to show.", min=1)] = 30,
    as_json: AsJson = False,
) -> None:
    """Show the lots judged against a master, and warn of a trend towards a limit."""
    from ....processing.masters import open_masters
    from ...summaries.masters import history_summary, lot_rows, warning_lines

    with open_masters(database) as opened:
        past = opened.history(name)
    if output:
        from ...report.masters import history_page

        _write(output, history_page(past, last))
    if as_json:
        lots = [lot._asdict() | {"simulated": bool(lot.simulated)} for lot in past.lots]
        print_json(
            {"master": past.master, "lots": lots, "warnings": [each.model_dump() for each in past.warnings]}
        )
        return
    if past.lots:
        table(*lot_rows(past, last))
    say(history_summary(past))
    for warning in warning_lines(past):
        say(f"Warning: {warning}")
    if output:
        say(wrote(output, any(lot.simulated for lot in past.lots)))


def certificate(
    name: MasterName,
    lot: Annotated[str, argument("LOT", "The lot's number.")],
    output: Annotated[Path, output_file("The certificate", ".html")],
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Write the verdict on a lot as one HTML page, to print. Of several panels, the worst stands for it."""
    from ....processing.masters import open_masters
    from ...report.masters import certificate_page

    with open_masters(database) as opened:
        verdict, others = opened.certified(name, lot)
    _write(output, certificate_page(verdict, others))
    say(wrote(output, verdict.simulated, f"lot {lot}, {verdict.status}"))


def _panels(scan: Path, name: str | None) -> list["AngleResult"]:
    from ....processing.coatings import open_angles

    panels = open_angles(scan)
    if name is not None and name not in panels.names:
        raise InputError(f"{scan} has no panel '{name}'. {suggest(name, panels.names)}")
    return [panels.take([row]) for row, each in enumerate(panels.names) if name in (None, each)]


def _write(output: Path, page: str) -> None:
    with new_file(output) as partial:
        partial.write_text(page, "utf-8")
