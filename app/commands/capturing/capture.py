"""`spectrarig check` and `capture`."""

from pathlib import Path
from typing import Annotated, TypeAlias

from ....base import InputError, SpectrarigError
from ...terminal import note, say, table
from ..options import argument, flag, option, require_suffix

PlanFile: TypeAlias = Annotated[Path, argument("PLAN", "A plan file; `init` writes examples.")]
DryRun: TypeAlias = Annotated[bool, flag("--dry-run", "Swap every device for its simulator.")]


def check(plan: PlanFile, dry_run: DryRun = False) -> None:
    """Connect every device of a plan's rig, and list every fault at once."""
    from .... import acquisition
    from .display import CaptureDisplay

    identities = acquisition.check(plan, dry_run=dry_run, operator=CaptureDisplay(prompts=True))
    table(["device", "identity"], identities.items())
    say("The plan is valid, and every device answers.")


def capture(
    plan: PlanFile,
    output: Annotated[
        Path,
        option("--output -o", "FILE", "The scan, as .h5. It must not exist, except to resume or retake."),
    ],
    dry_run: DryRun = False,
    resume: Annotated[bool, flag("--resume", "Finish a scan that was stopped.")] = False,
    retake: Annotated[
        list[str] | None,
        option(
            "--retake",
            "NAME[:PART]",
            "Measure an object, a panel, a band or a tile (r2c3) again. May be repeated.",
        ),
    ] = None,
    no_verdict: Annotated[
        bool, flag("--no-verdict", "Do not judge a painting's references, nor end with its verdict.")
    ] = False,
) -> None:
    """Run a plan, storing each reading as it arrives."""
    from .... import acquisition
    from .display import CaptureDisplay, print_captured

    if not output.exists():
        require_suffix(output, ".h5")
        if resume and not retake:
            note([f"There is no {output} to resume, so this is a new scan."])
    session = acquisition.load_session(plan)
    verdicts = None
    if session.setups and not no_verdict:
        from .verdicts import CaptureVerdicts

        verdicts = CaptureVerdicts(output)
    display = CaptureDisplay(
        prompts=not acquisition.is_all_simulated(session, dry_run),
        judge_references=verdicts.judge_references if verdicts else None,
    )
    try:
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
        if output.exists() and not isinstance(error, InputError):
            remedy = "give the same --retake again" if retake else "continue with --resume"
            note([f"The readings in {output} are safe; {remedy}."])
        raise
    print_captured(done)
    if verdicts and done.readings_added:
        verdicts.judge_objects(each.name for each in session.samples)
