"""`spectrarig init`, `check` and `capture`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ..terminal import note, say, table

DryRun = Annotated[bool, typer.Option("--dry-run", help="Swap every device for its simulator.")]


def init(folder: Path) -> None:
    """Write example rig and plan files to edit."""
    from ... import acquisition

    for path in acquisition.init(folder):
        say(f"Wrote {path}")
    say(f"Rehearse with: spectrarig capture {folder / 'painting.toml'} -o rehearsal.h5 --dry-run")


def check(plan: Path, dry_run: DryRun = False) -> None:
    """Connect every device of a plan's rig, and list every fault at once."""
    from ... import acquisition
    from ..capture_display import CaptureDisplay

    with CaptureDisplay(prompts=True) as display:
        identities = acquisition.check(plan, dry_run=dry_run, operator=display)
    table(["device", "identity"], identities.items())
    say("The plan is valid, and every device answers.")


def capture(
    plan: Path,
    output: Annotated[Path, typer.Option("--output", "-o", help="The scan file.")],
    dry_run: DryRun = False,
    resume: Annotated[bool, typer.Option("--resume", help="Finish a scan that was stopped.")] = False,
    retake: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[:PART]", help="Measure an object, a panel, a band or a tile (r2c3) again."
        ),
    ] = None,
    verdict: Annotated[
        bool, typer.Option(help="Judge a painting's references, and end with its verdict.")
    ] = True,
) -> None:
    """Run a plan, storing each reading as it arrives."""
    from ... import acquisition
    from ...base import SpectrarigError
    from ..capture_display import CaptureDisplay, print_captured

    session = acquisition.load_session(plan)
    verdicts = None
    if verdict and session.setups:
        from ..capture_verdicts import CaptureVerdicts

        verdicts = CaptureVerdicts(output)
    prompts = not acquisition.is_all_simulated(session, dry_run)
    try:
        with CaptureDisplay(
            prompts=prompts, judge_references=verdicts.judge_references if verdicts else None
        ) as display:
            done = acquisition.capture(
                session,
                output,
                dry_run=dry_run,
                resume=resume,
                retake=retake or (),
                operator=display,
                monitor=display,
            )
    except (KeyboardInterrupt, SpectrarigError) as error:
        if output.exists() and getattr(error, "exit_status", 3) == 3:
            with suppress(OSError):  # The terminal may have been closed.
                note([f"Stopped. The readings in {output} are safe; continue with `resume=True`."])
        raise
    print_captured(done)
    if verdicts and done.readings_added:
        verdicts.judge_objects(each.name for each in session.samples)
