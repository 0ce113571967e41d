"""`spectrarig masters add`, `list`, `match`, `history` and `certificate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from ...base import InputError, new_file, require_new, some, suggest
from ..terminal import Output, note, say, table

if TYPE_CHECKING:
    from ...storage import AngleResult

masters = typer.Typer(
    help="Keep master panels with their tolerances, find the nearest, and follow their lots.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_DEFAULT = Path("masters.db")
Database: TypeAlias = Annotated[Path, typer.Option(help="The file of masters and verdicts.")]
Source: TypeAlias = Annotated[Path, typer.Argument(help="An angle scan, or its result.")]
Panel: TypeAlias = Annotated[
    str | None, typer.Option(metavar="NAME", help="Which panel, if the scan holds several.")
]
MasterName: TypeAlias = Annotated[str, typer.Argument(help="A master's name.")]
AsJson: TypeAlias = Annotated[bool, typer.Option("--json", help="Print everything, as JSON.")]


@masters.command()
def add(
    scan: Source,
    database: Database = _DEFAULT,
    panel: Panel = None,
    every_panel: Annotated[
        bool, typer.Option("--all", help="Add each panel as a master of its own.")
    ] = False,
    name: Annotated[str | None, typer.Option(help="The master's name. Default: the panel's.")] = None,
    tolerances: Annotated[
        Path | None, typer.Option(help="Its limits, as TOML. Default: those of its last version.")
    ] = None,
    operator: Annotated[str, typer.Option(help="Who approved it.")] = "",
    remark: Annotated[str, typer.Option("--note", help="Why, for example.")] = "",
) -> None:
    """Keep a panel as a master. A name that is there already gets a new version."""
    from ...base.settings import load_settings
    from ...processing.coatings.tolerances import Tolerances
    from ...processing.masters import open_masters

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
            master = opened.add(each, name, limits, operator, remark)
            source = " from SIMULATED data" if each.simulated else ""
            say(f"Added {master.name}, version {master.version}, to {database}{source}.")
            if unmeasured := int((~each.measured).sum()):
                note([f"{unmeasured} of its angles were predicted or interpolated, not measured."])
            if masked := int(each.mask.any(axis=-1).sum()):
                note([f"{masked} of its angles have masked values. `angles verify` says if that matters."])
            if limits is None and master.tolerances:
                note([f"It keeps its last version's tolerances: {master.tolerances.describe()}."])


@masters.command("list")
def list_(
    name: Annotated[str | None, typer.Argument(help="A master, to list its versions.")] = None,
    database: Database = _DEFAULT,
    as_json: AsJson = False,
) -> None:
    """List the masters, or one master's versions."""
    from ...processing.masters import open_masters
    from ..summaries.masters import master_rows

    with open_masters(database) as opened:
        entries = opened.masters() if name is None else opened.versions(name)
        limits = None if name is None else opened.get(name).tolerances
    if as_json:
        _print_json([entry._asdict() for entry in entries])
        return
    table(*master_rows(entries))
    if limits:
        say(f"\nTolerances now: {limits.describe()}.")


@masters.command()
def match(
    scan: Source,
    database: Database = _DEFAULT,
    panel: Panel = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="How many masters to list.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Find the masters nearest to each panel, by mean ΔE*ab (D65, 10°) over all shared angles."""
    from ...processing.masters import open_masters
    from ..summaries.masters import match_rows

    with open_masters(database) as opened:
        nearest = {each.names[0]: opened.match(each, count) for each in _panels(scan, panel)}
    if as_json:
        _print_json({name: [each._asdict() for each in matches] for name, matches in nearest.items()})
        return
    for name, matches in nearest.items():
        if matches:
            say(f"Nearest to {name}:")
            table(*match_rows(matches))
        else:
            say(f"No master shares three good angles, under one illuminant, with {name}.")
        say()


@masters.command()
def history(
    name: MasterName,
    database: Database = _DEFAULT,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write the control charts, as HTML.")
    ] = None,
    last: Annotated[int, typer.Option(min=1, help="How many of the latest lots to show.")] = 30,
    as_json: AsJson = False,
) -> None:
    """Show the lots judged against a master, and warn of a trend towards a limit."""
    from ...processing.masters import open_masters
    from ..summaries.masters import history_summary, lot_rows

    if output:
        _require_html(output)
    with open_masters(database) as opened:
        past = opened.history(name)
    if output:
        from ..report.masters import history_page

        _write(output, history_page(past, last))
    if as_json:
        lots = [lot._asdict() | {"simulated": bool(lot.simulated)} for lot in past.lots]
        _print_json(
            {"master": past.master, "lots": lots, "warnings": [each.model_dump() for each in past.warnings]}
        )
        return
    if past.lots:
        table(*lot_rows(past, last))
    say(f"{past.master}: {history_summary(past)}")
    for warning in past.warnings:
        say(f"Warning: {warning.finding}")
    if output:
        say(f"Wrote {output}.")


@masters.command()
def certificate(
    name: MasterName,
    lot: Annotated[str, typer.Argument(help="The lot's number.")],
    output: Output,
    database: Database = _DEFAULT,
) -> None:
    """Write the verdict on a lot as one HTML page, to print. Of several panels, the worst stands for it."""
    from ...processing.masters import open_masters
    from ..report.masters import certificate_page

    _require_html(output)
    with open_masters(database) as opened:
        verdict, others = opened.certified(name, lot)
    _write(output, certificate_page(verdict, others))
    say(f"Wrote {output}: lot {lot}, {verdict.status}.")


def _panels(scan: Path, name: str | None) -> list["AngleResult"]:
    from ...processing.coatings import open_angles

    panels = open_angles(scan)
    if name is not None and name not in panels.names:
        raise InputError(f"{scan} has no panel '{name}'. {suggest(name, panels.names)}")
    return [panels.take([row]) for row, each in enumerate(panels.names) if name in (None, each)]


def _require_html(output: Path) -> None:
    if require_new(output).suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"{output} will be a web page. Give it the suffix .html; a browser prints it or saves a PDF."
        )


def _write(output: Path, page: str) -> None:
    with new_file(output) as partial:
        partial.write_text(page, "utf-8")


def _print_json(content: Any) -> None:
    typer.echo(json.dumps(content, indent=2))
