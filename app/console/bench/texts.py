"""What the Bench page says of a plan, a scan and a job."""

from ....acquisition import GoniometerRig, Session
from ...terminal import duration
from .job import BenchJob
from .state import StoredScan


def outcome_text(job: BenchJob) -> str:
    """Readings are called safe only while their file is there."""
    if not (job.scan and job.progress):
        return job.outcome
    if not (job.folder.root / job.scan).exists():
        return job.outcome if job.status == "failed" else f"{job.scan} is gone: it has been deleted or moved."
    if job.status == "done":
        return job.outcome
    return f"{job.outcome}\nThe readings in {job.scan} are safe. Resume continues it."


def outcome_tone(job: BenchJob) -> str:
    """Green only if there is nothing to look into."""
    statuses = {verdict.status for verdict in job.verdicts.values()}
    if job.status == "failed" or "fail" in statuses:
        return "failed"
    return "waiting" if job.warnings or statuses - {"pass"} else job.status


def arm_limits(session: Session | None) -> str:
    if session is None or not isinstance(session.rig, GoniometerRig):
        return ""
    geometry = session.rig.geometry
    limits, *blocked = (
        f"{low:g}–{high:g}°"
        for low, high in (geometry.limits_deg, *geometry.blocked_at(geometry.incidence_deg))
    )
    return f"Type 45as15, or the arm's angle within {limits}. Blocked: {', '.join(blocked) or 'none'}."


def scan_state(scan: StoredScan | None) -> str:
    if scan is None:
        return ""
    state = "Complete" if scan.is_complete else "Unfinished"
    text = f"{state}: {scan.frames_done} of {scan.frames_planned} readings"
    return f"{text}, in a dry run." if scan.simulated else f"{text}."


def progress_text(job: BenchJob) -> str:
    if progress := job.progress:
        then = "Checking them" if job.is_judging else f"About {duration(progress.left_s)} left"
        return f"{progress.frames_done} of {progress.frames_planned} readings\n{then}"
    if forecast := job.forecast:
        size = f"{forecast.size_bytes / 1e6:,.1f} MB"
        return f"About {forecast.readings} readings, {size}, {duration(forecast.duration_s)} or more"
    return "Connecting"
