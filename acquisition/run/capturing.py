"""Running a plan into a scan file."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ...base import FilePath, InputError, require_space
from ...instruments import Operator
from ...simulators import Bench
from ...storage import Reading, ScanHeader, open_scan
from ...storage.scan.writer import ScanWriter, claim_scan
from ..config.loading import PlanLike, load_session
from ..connect import open_rig
from .header import make_header, require_same_session
from .monitor import Monitor
from .runner import Runner
from .sequence import find_retakes


class Captured(NamedTuple):
    """What a capture did. Times are by the rig's clock: for a dry run, they are the real run's.

    `lit_s` and `ultraviolet_s` are each object's time under light in this run, and under ultraviolet in all.
    `readings_added` is 0 if the scan was complete already.
    """

    path: Path
    frames_done: int
    duration_s: float
    simulated: bool
    readings_added: int
    size_bytes: int
    tiles: dict[str, int]
    lit_s: dict[str, float]
    ultraviolet_s: dict[str, float]


def capture(
    plan: PlanLike,
    output: FilePath,
    *,
    dry_run: bool = False,
    resume: bool = False,
    retake: Sequence[str] = (),
    operator: Operator | None = None,
    monitor: Monitor | None = None,
    bench: Bench | None = None,
) -> Captured:
    """Run a plan, from its file or built in Python, storing each reading in `output` as it arrives.

    However it ends, motion stops, the light goes off, and `resume=True` can finish the scan.
    `retake` names objects, `NAME:BAND` or `NAME:TILE`, to measure again; the earlier readings stay in the file.
    `operator` answers the prompts, which a simulated rig can do for itself.
    """
    session, path, monitor = load_session(plan), Path(output), monitor or Monitor()
    retakes = find_retakes(session, retake)
    with claim_scan(path):
        stored, taken, readings_left = _read_so_far(path, resume, is_retake=bool(retakes))
        last_s = taken[-1].time_s if taken else 0
        with open_rig(session, dry_run=dry_run, operator=operator, bench=bench, not_before_s=last_s) as rig:
            header = make_header(session, rig)
            if stored:
                require_same_session(stored, header, session, path)
            runner = Runner(session, rig, monitor, taken, retakes, partial(_read_stored, path))
            if mixed := runner.abandoned_retake(taken, readings_left):
                raise InputError(
                    f"The retake of '{mixed.target or mixed.role}' in {path} was cut short, which left new "
                    "readings mixed with old ones. Give the same `retake=` again."
                )
            forecast = runner.forecast(header.reading_bytes)
            require_space(path, forecast.size_bytes)
            for note in header.notes:
                monitor.warn(note)
            monitor.starting(forecast)
            writer = ScanWriter(path) if stored else ScanWriter.create(path, header, forecast.readings)
            started_s = rig.lab.clock.now_s()
            runner.run(writer)
            return Captured(
                path,
                writer.frames_done,
                rig.lab.clock.now_s() - started_s,
                header.simulated,
                readings_added=writer.frames_done - len(taken),
                size_bytes=writer.frames_done * header.reading_bytes,
                tiles={name: len(tiles) for name, tiles in session.tiles.items()},
                lit_s=dict(rig.illumination.lit_s),
                ultraviolet_s=dict(rig.illumination.ultraviolet_s),
            )


def _read_so_far(path: Path, resume: bool, is_retake: bool) -> tuple[ScanHeader | None, list[Reading], int]:
    """The header, the readings, and how many more were planned."""
    # A run that died before its first reading left no file, and resuming it simply starts it.
    if not path.exists() and not is_retake:
        return None, [], 0
    if not resume and not is_retake:
        raise InputError(
            f"{path} already exists, and nothing is ever overwritten. "
            "Choose another name, or finish it with `resume=True`."
        )
    with open_scan(path) as scan:
        if scan.header.plan is None:
            raise InputError(f"{path} was imported, so it has no capture to continue. Choose another name.")
        return scan.header, scan.readings, scan.frames_planned - scan.frames_done


def _read_stored(path: Path, reading: Reading) -> NDArray[Any]:
    with open_scan(path) as scan:
        return scan.read(reading)
