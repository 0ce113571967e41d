"""The `spectrarig` command: what it holds, and how every run begins and ends."""

import atexit
import errno
import gc
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from ..base import InputError, SpectrarigError
from ..base.files import write_remedy
from .commands import design, export, info, report, start
from .commands.capturing import capture, importing
from .commands.coatings import angles, masters
from .commands.coatings import verify as verify_coatings
from .commands.paintings import analyse, calibrate, look, process, spots, verify
from .progress_line import progress_line
from .terminal import naming_commands, say, use_utf8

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


class _Command(TyperCommand):
    """Shows progress, and reports a failure in terms of its own options."""

    def invoke(self, ctx: Any) -> None:
        # The console runs until it is stopped, and shows its progress in the browser.
        progress = nullcontext() if self.name == "console" else progress_line.shown()
        with naming_commands(self._options_of_others(ctx.find_root().command)):
            try:
                with progress:
                    super().invoke(ctx)
            except SpectrarigError as error:
                _fail(str(error), error.exit_status)
            except KeyboardInterrupt:
                say("Stopped.", stderr=True)
                raise

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*(str(each.metavar) for each in _arguments(self)), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """As Typer's, but without Python's types, and with every default in the same words."""
        arguments = [(each.metavar, each.help or "") for each in _arguments(self)]
        options = [_option_row(each, ctx) for each in self.get_params(ctx) if each not in _arguments(self)]
        for heading, rows in (("Arguments", arguments), ("Options", options)):
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)

    def _options_of_others(self, root: TyperGroup) -> dict[str, str]:
        """The command for each option that only one command has, and this one lacks."""
        holders = defaultdict(list)
        for name, command in all_commands(root):
            for flag in (flag for parameter in command.params for flag in parameter.opts):
                holders[flag].append(None if command is self else name)
        return {flag: names[0] for flag, names in holders.items() if len(names) == 1 and names[0]}


def _arguments(command: TyperCommand) -> list[TyperArgument]:
    return [each for each in command.params if isinstance(each, TyperArgument)]


def _option_row(option: Any, ctx: Any) -> tuple[str, str]:
    meaning = option.help
    if option.required:
        meaning += " Required."
    elif option.default is not None and not option.is_flag:
        meaning += f" Default: {option.default}."
    return option.get_help_record(ctx)[0], meaning


def all_commands(group: TyperGroup) -> Iterator[tuple[str, Any]]:
    """Each command with the words that run it, such as "angles select"."""
    for name, command in group.commands.items():
        if isinstance(command, TyperGroup):
            yield from ((f"{name} {inner}", each) for inner, each in all_commands(command))
        else:
            yield name, command


def _name(command: Callable[..., None] | typer.Typer) -> str:
    return str(command.info.name) if isinstance(command, typer.Typer) else command.__name__.rstrip("_")


def _group(name: str, purpose: str, *commands: Callable[..., None] | typer.Typer, **more: Any) -> typer.Typer:
    group = typer.Typer(name=name, help=purpose, no_args_is_help=True, rich_markup_mode=None, **more)
    for command in commands:
        if isinstance(command, typer.Typer):
            group.add_typer(command, name=_name(command))
        else:
            group.command(_name(command), cls=_Command)(command)
    return group


_ANALYSE = _group(
    "analyse",
    "Map paints, components, similarity or change. `report` and `export` then show the maps.",
    *(analyse.pigments, analyse.components, analyse.similar, analyse.change),
)
_ANGLES = _group(
    "angles",
    "Choose the viewing angles that matter, predict the rest, and judge panels against a master.",
    *(angles.select, angles.predict, angles.interpolate, verify_coatings.verify, verify_coatings.check),
)
_MASTERS = _group(
    "masters",
    "Keep master panels with their tolerances, find the nearest, and follow their lots.",
    *(masters.add, masters.list_, masters.match, masters.history, masters.certificate),
)
_JOBS: dict[str, list[Callable[..., None] | typer.Typer]] = {
    "Start here": [start.demo, start.init, start.console],
    "Capturing and importing": [capture.check, capture.capture, importing.import_, importing.convert],
    "Paintings: from scan to spectra": [calibrate.calibrate, process.process, verify.verify],
    "Paintings: using the spectra": [look.spectrum, look.relight, spots.spots, _ANALYSE],
    "Coatings": [_ANGLES, _MASTERS],
    "Any scan, model or result": [info.info, report.report, export.export],
    "Designing a rig": [design.filters, design.compare],
}


class _CommandsByJob(TyperGroup):
    """Lists the commands under the headings of `_JOBS`."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, commands in _JOBS.items():
            with formatter.section(job):
                names = map(_name, commands)
                formatter.write_dl(
                    [(name.ljust(9), self.commands[name].get_short_help_str(95)) for name in names]
                )


app = _group(
    "spectrarig",
    "Run a spectral imaging lab: capture, store, estimate, verify.",
    *(command for commands in _JOBS.values() for command in commands),
    cls=_CommandsByJob,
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
        _fail(str(error), error.exit_status)
    except OSError as error:
        if error.filename and error.errno in _BAD_PATH:
            _fail(
                f"{error.filename}: {error.strerror}. Check the path and its permissions.",
                InputError.exit_status,
            )
        _fail(f"{error}. {write_remedy(error)}")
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
    with suppress(OSError):  # Standard error may be a file on the disk that failed.
        say(f"Error: {message}", stderr=True)
    sys.exit(status)
