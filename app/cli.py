"""The `spectrarig` command."""

import os
import sys
from contextlib import suppress
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from ..base import SpectrarigError
from .commands import (
    analyse,
    angles,
    capture,
    compare,
    console,
    convert,
    demo,
    export,
    filters,
    import_,
    info,
    look,
    masters,
    process,
    report,
    spots,
)
from .terminal import for_terminal, use_utf8

_DEBUG = "SPECTRARIG_DEBUG"

_JOBS = {
    "Start here": ("demo", "init", "console"),
    "Capturing and importing": ("check", "capture", "import", "convert"),
    "Paintings: from scan to spectra": ("calibrate", "process", "verify"),
    "Paintings: using the spectra": ("spectrum", "relight", "spots", "analyse"),
    "Coatings": ("angles", "masters"),
    "Any scan, model or result": ("info", "report", "export"),
    "Designing a rig": ("filters", "compare"),
}


class _CommandsByJob(TyperGroup):
    """Lists the commands under the headings of `_JOBS`."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, names in _JOBS.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(name.ljust(9), self.commands[name].get_short_help_str(95)) for name in names]
                )


app = typer.Typer(
    cls=_CommandsByJob,
    epilog="Exit status: 0 done, 1 a verdict that is not a pass, 2 bad input, 3 a device or disk fault, 130 stopped.",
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
app.command()(convert.convert)
app.command()(info.info)
app.command()(process.calibrate)
app.command()(process.process)
app.command()(export.export)
app.command()(report.verify)
app.command()(report.report)
app.command()(look.spectrum)
app.command()(look.relight)
app.command()(spots.spots)
app.add_typer(analyse.analyse, name="analyse")
app.command()(compare.compare)
app.command()(filters.filters)
app.add_typer(angles.angles, name="angles")
app.add_typer(masters.masters, name="masters")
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
    use_utf8()
    try:
        app(arguments, prog_name="spectrarig")
    except SpectrarigError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:
        _fail(f"{error}. Check the path, its permissions and the disk's space.")
    except MemoryError:
        _fail("The computer ran out of memory. Close other programs, or give a smaller job.")
    except Exception as error:
        # Python's own exit status would be 1, which scripts would take for a failed verdict.
        if os.environ.get(_DEBUG):
            raise
        _fail(
            f"spectrarig itself failed ({error!r}). Set {_DEBUG}=1, run it again, and report what it prints."
        )


def _fail(message: str, status: int = SpectrarigError.exit_status) -> NoReturn:
    with suppress(OSError):  # The terminal may be gone.
        typer.echo(f"Error: {for_terminal(message)}", err=True)
    sys.exit(status)
