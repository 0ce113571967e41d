"""Building the parser from plain functions, so that every command is parsed, explained and run alike."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, TypeAlias

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from ...base import InputError, SpectrarigError
from ..progress_line import progress_line
from ..terminal import fail, naming_commands, say

Member: TypeAlias = Callable[..., None] | typer.Typer
"""A function, which becomes the command of its name, or a group of commands."""


def group(name: str, purpose: str, members: Sequence[Member], **settings: Any) -> typer.Typer:
    made = typer.Typer(name=name, help=purpose, no_args_is_help=True, rich_markup_mode=None, **settings)
    for member in members:
        if isinstance(member, typer.Typer):
            made.add_typer(member, name=_name(member))
        else:
            made.command(_name(member), cls=_Command)(member)
    return made


def group_by_job(
    name: str, purpose: str, jobs: Mapping[str, Sequence[Member]], **settings: Any
) -> typer.Typer:
    """A group whose help lists its members under the name of their job."""

    class ByJob(TyperGroup):
        def format_commands(self, ctx: Any, formatter: Any) -> None:
            width = max(map(len, self.commands))
            for job, members in jobs.items():
                names = [_name(member) for member in members]
                with formatter.section(job):
                    formatter.write_dl(
                        [(each.ljust(width), self.commands[each].get_short_help_str(95)) for each in names]
                    )

    return group(
        name, purpose, [member for members in jobs.values() for member in members], cls=ByJob, **settings
    )


def all_commands(parent: TyperGroup) -> Iterator[tuple[str, Any]]:
    """Each command with the words that run it, such as "angles select"."""
    for name, command in parent.commands.items():
        if isinstance(command, TyperGroup):
            yield from ((f"{name} {inner}", each) for inner, each in all_commands(command))
        else:
            yield name, command


def _name(member: Member) -> str:
    return str(member.info.name) if isinstance(member, typer.Typer) else member.__name__.rstrip("_")


class _Command(TyperCommand):
    """Shows progress while it runs, and reports a failure in terms of its own options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Typer would silently take the last value of an option that is given twice."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                raise InputError(
                    f"{option.opts[0]} is given {times} times, but takes one value here. Give it once."
                )
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> None:
        # The console runs until it is stopped, and shows its progress in the browser.
        progress = nullcontext() if self.name == "console" else progress_line.shown()
        with naming_commands(self._options_of_others(ctx.find_root().command)):
            try:
                with progress:
                    super().invoke(ctx)
            except SpectrarigError as error:
                fail(str(error), error.exit_status)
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
