"""The `spectrarig` command: what it holds, and how every run begins and ends."""

import atexit
import errno
import gc
import os
from typing import Annotated

import typer

from ..base import InputError, SpectrarigError
from ..base.files import write_remedy
from .commands import design, export, info, report, start
from .commands.capturing import capture, importing
from .commands.coatings import angles, masters
from .commands.coatings import verify as verify_coatings
from .commands.paintings import analyse, calibrate, look, process, spots, verify
from .commands.parser import Member, group, group_by_job
from .terminal import fail, say, use_utf8

_DEBUG = "SPECTRARIG_DEBUG"
_HELP_WIDTH = 110
_BAD_PATH = (
    errno.ENOENT,
    errno.ENOTDIR,
    errno.EISDIR,
    errno.EEXIST,
    errno.EACCES,
    errno.EROFS,
    errno.ENAMETOOLONG,
)


_ANALYSE = group(
    "analyse",
    "Map paints, components, similarity or change. `report` and `export` then show the maps.",
    [analyse.pigments, analyse.components, analyse.similar, analyse.change],
)
_ANGLES = group(
    "angles",
    "Choose the viewing angles that matter, predict the rest, and judge panels against a master.",
    [angles.select, angles.predict, angles.interpolate, verify_coatings.verify, verify_coatings.check],
)
_MASTERS = group(
    "masters",
    "Keep master panels with their tolerances, find the nearest, and follow their lots.",
    [masters.add, masters.list_, masters.match, masters.history, masters.certificate],
)
_JOBS: dict[str, list[Member]] = {
    "Start here": [start.demo, start.init, start.console],
    "Capturing and importing": [capture.check, capture.capture, importing.import_, importing.convert],
    "Paintings: from scan to spectra": [calibrate.calibrate, process.process, verify.verify],
    "Paintings: using the spectra": [look.spectrum, look.relight, spots.spots, _ANALYSE],
    "Coatings": [_ANGLES, _MASTERS],
    "Any scan, model or result": [info.info, report.report, export.export],
    "Designing a rig": [design.filters, design.compare],
}


app = group_by_job(
    "spectrarig",
    "Run a spectral imaging lab: capture, store, estimate, verify.",
    _JOBS,
    epilog="Exit status: 0 done, 1 a verdict that is not a pass, 2 bad input, 3 a device or disk fault, 130 stopped.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "terminal_width": _HELP_WIDTH,
        "max_content_width": _HELP_WIDTH,
    },
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"spectrarig {version('spectrarig')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    """Run one command, and exit with its status."""
    use_utf8()
    # Python's last garbage collection would walk every loaded module, for a tenth of a second.
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="spectrarig")
    except SpectrarigError as error:
        fail(str(error), error.exit_status)
    except OSError as error:
        if error.filename and error.errno in _BAD_PATH:
            fail(
                f"{error.filename}: {error.strerror}. Check the path and its permissions.",
                InputError.exit_status,
            )
        fail(f"{error}. {write_remedy(error)}")
    except MemoryError:
        fail("The computer ran out of memory. Close other programs, or give a smaller job.")
    except Exception as error:
        # Python's own exit status would be 1, which scripts would take for a failed verdict.
        if os.environ.get(_DEBUG):
            raise
        cause = f"{type(error).__name__}: {error}"
        fail(f"spectrarig itself failed ({cause}). Set {_DEBUG}=1, run it again, and report what it prints.")
