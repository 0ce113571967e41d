"""`spectrarig init`, `check` and `capture`."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from ..terminal import duration, say, table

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
        list[str] | None, typer.Option(metavar="NAME[:BAND]", help="Measure an object, panel or band again.")
    ] = None,
) -> None:
    """Run a plan, storing each reading as it arrives."""
    from ... import acquisition
    from ...base import SpectrarigError
    from ..capture_display import CaptureDisplay

    prompts = not acquisition.is_all_simulated(acquisition.load_session(plan), dry_run)
    # A polite kill should close the shutter too, just as Ctrl-C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with CaptureDisplay(prompts=prompts) as display:
            done = acquisition.capture(
                plan,
                output,
                dry_run=dry_run,
                resume=resume,
                retake=retake or (),
                operator=display,
                monitor=display,
            )
    except (KeyboardInterrupt, SpectrarigError) as error:
        if output.exists() and getattr(error, "exit_status", 3) == 3:
            typer.echo(f"Stopped. The readings in {output} are safe; add --resume to continue.", err=True)
        raise
    finally:
        signal.signal(signal.SIGTERM, previous)
    took = "SIMULATED. A real run would take" if done.simulated else "It took"
    say(f"Wrote {output}: {done.frames_done} readings. {took} {duration(done.duration_s)}.")
