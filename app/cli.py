"""The `spectrarig` command."""

import io
import sys
from typing import Annotated

import typer

from ..base import SpectrarigError
from .commands import (
    angles,
    capture,
    compare,
    console,
    demo,
    export,
    filters,
    import_,
    info,
    look,
    process,
    report,
)
from .terminal import for_terminal

app = typer.Typer(
    help="Run a spectral imaging lab: capture, store, estimate, verify.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "terminal_width": 110, "max_content_width": 110},
)
app.command()(demo.demo)
app.command()(capture.init)
app.command()(capture.check)
app.command()(capture.capture)
app.command("import")(import_.import_)
app.command()(info.info)
app.command()(process.calibrate)
app.command()(process.process)
app.command()(export.export)
app.command()(report.verify)
app.command()(report.report)
app.command()(look.spectrum)
app.command()(look.relight)
app.command()(compare.compare)
app.command()(filters.filters)
app.add_typer(angles.angles, name="angles")
app.command()(console.console)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"spectrarig {version('spectrarig')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    """Exit status: 0 done, 1 a failed verdict, 2 bad input, 3 a device or disk fault, 130 interrupted."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected Windows console cannot encode ΔE, which is no reason to fail.
        sys.stdout.reconfigure(errors="replace")
    try:
        app(arguments, prog_name="spectrarig")
    except SpectrarigError as error:
        typer.echo(f"Error: {for_terminal(str(error))}", err=True)
        sys.exit(error.exit_status)
    except OSError as error:
        typer.echo(f"Error: {error}. Check the path, its permissions and the disk's space.", err=True)
        sys.exit(3)
