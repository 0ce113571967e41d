"""Waiting for a vendor's program to save a file, and taking it only when it is new and whole."""

import time
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

import xxhash
from numpy.typing import NDArray

from ...base import InputError
from ...base.folder_guard import permitted
from ..detectors import Exposure
from ..device import Device
from ..operator import Request

_POLL_S = 0.1
_RELOAD_S = 10.0
_CLOCK_SLACK_S = 10.0
"""File systems round their times, and a shared folder has another computer's clock."""


class _Stamp(NamedTuple):
    size_bytes: int
    modified_s: float


class WatchedFolder:
    """A folder whose files are only ever read. One is finished once it is steady for `settle_s`, and loads."""

    def __init__(self, device: Device, folder: Path, pattern: str, settle_s: float, timeout_s: float) -> None:
        self._fault, self._lab = device.fault, device.lab
        self._folder, self._pattern, self._settle_s, self._timeout_s = folder, pattern, settle_s, timeout_s
        self._taken: dict[int, str] = {}

    def files(self) -> dict[str, _Stamp]:
        try:
            names = [each.name for each in self._folder.iterdir() if not each.name.startswith((".", "~"))]
        except OSError as error:
            raise self._fault(
                f"cannot watch {self._folder}: {error.strerror}. Set folder to where its program saves."
            ) from error
        return {
            name: stamp
            for name in names
            if fnmatch(name.lower(), self._pattern.lower()) and (stamp := _stamp(self._folder / name))
        }

    def request(self, text: str, load: Callable[[Path], Exposure]) -> Exposure:
        """Ask the operator for one file. `load` raises InputError for a file that is not, or not yet, whole."""
        clock = self._lab.clock
        earlier, asked_s = self.files(), time.time()
        self._lab.operator.ask(Request(f"{text} Go on when it has been saved."))
        end_s = clock.now_s() + self._timeout_s
        seen, steady_s = None, 0.0
        obstacle = f"no new {self._pattern} appeared in {self._folder}. Check where its program saves."
        while clock.now_s() <= end_s:
            newest = self._only_new(earlier)
            if newest != seen:
                seen, steady_s = newest, clock.now_s() + self._settle_s
                obstacle = f"{seen[0]} was still being written. Raise timeout_s." if seen else obstacle
            elif seen and clock.now_s() >= steady_s:
                name, stamp = seen
                if stamp.modified_s < asked_s - _CLOCK_SLACK_S:
                    raise self._fault(
                        f"saved {name} before it was asked to. Take a new reading, or set the computers' clocks alike.",
                        retryable=True,
                    )
                try:
                    reading = load(permitted(self._folder / name))
                except InputError as error:
                    # It may be locked, or filled in without its time changing, so it is tried again.
                    obstacle, steady_s = str(error), clock.now_s() + _RELOAD_S
                else:
                    if self._only_new(earlier) == seen:
                        self._refuse_repeat(name, reading.values)
                        return reading
            clock.sleep(_POLL_S)
        # Not retried: the file might yet arrive, and pass for the next.
        raise self._fault(f"gave no usable file within {self._timeout_s:g} s: {obstacle}")

    def _only_new(self, earlier: dict[str, _Stamp]) -> tuple[str, _Stamp] | None:
        """New by name: a program may touch or finish an old file at any time."""
        new = sorted(entry for entry in self.files().items() if entry[0] not in earlier)
        if len(new) > 1:
            raise self._fault(
                f"saved {len(new)} files for one reading, such as {new[0][0]} and {new[1][0]}. "
                "Take one at a time, or narrow pattern.",
                retryable=True,
            )
        return new[0] if new else None

    def _refuse_repeat(self, name: str, values: NDArray[Any]) -> None:
        """Noise never repeats itself, except where it is clipped away."""
        first = self._taken.setdefault(xxhash.xxh3_64_intdigest(values.tobytes()), name)
        if first != name and values.min() != values.max():
            raise self._fault(f"saved {first} again as {name}. Take a new reading.", retryable=True)


def _stamp(path: Path) -> _Stamp | None:
    try:
        status = path.stat()
    except OSError:  # Renamed since the folder was listed.
        return None
    return _Stamp(status.st_size, status.st_mtime)
