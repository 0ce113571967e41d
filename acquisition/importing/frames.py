"""Image files into a camera scan."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base import InputError
from ...storage import Band, Entry, ImageFile, Position, Reading, Role, Sample, ScanHeader, open_stack
from .frames_list import Frame

_NORMALISED_TOP = 16
_NORMALISED_GAIN = 65536
"""A power of two loses nothing, and a fixed one lets a model serve several imports."""


def frames_header(frames: Sequence[Frame], bit_depth: int | None, notes: list[str]) -> ScanHeader:
    lit = [frame for frame in frames if frame.role is not Role.DARK]
    if not any(frame.role in (Role.OBJECT, Role.CHART) for frame in lit):
        raise InputError(f"{frames[0].where}: no frame shows an object or a chart. Add them.")
    _refuse_repeats(frames)
    bands = _bands(lit)
    first = next(_load(lit[:1]))
    counts = first.counts
    is_float = counts.dtype.kind == "f"
    bit_depth = first.bit_depth if bit_depth is None else bit_depth
    if bit_depth is None and not is_float:
        raise InputError(
            f"{lit[0].path.name} does not say how many bits the sensor has, and saturation depends on it. "
            f"Give --bit-depth; this frame's largest value is {counts.max()}."
        )
    most = 32 if is_float else int(np.iinfo(counts.dtype).max).bit_length()
    if bit_depth is not None and not 1 <= bit_depth <= min(most, 32):
        raise InputError(f"{lit[0].path.name} holds {counts.dtype}, so --bit-depth is 1 to {min(most, 32)}.")
    saturation: float = 2 ** (bit_depth or 0) - 1
    gain = 1
    if bit_depth is None:
        # Processing judges a weak signal against this, so it must be near the data, and yet above all of it.
        top = max(float(np.abs(image.counts).max()) for image in _load(frames))
        if top <= _NORMALISED_TOP:
            gain = _NORMALISED_GAIN
            notes.append(f"The frames run from 0 to {top:.3g}, and were multiplied by {gain} to give counts.")
        saturation = 2 * gain * top or 1
        notes.append("The frames are floating-point and no --bit-depth was given, so saturation is unknown.")
    elif not is_float and (step := _padding(counts)) > 1:
        saturation -= step - 1
        notes.append(f"The counts are padded to steps of {step}, so they saturate at {saturation}.")
    if lit[0].exposure_s is None and first.exposure_s is None:
        notes.append("No exposures are given, so all frames were taken to have the same.")
    names = dict.fromkeys(frame.target for frame in lit if frame.role is Role.OBJECT)
    return ScanHeader(
        instrument="camera",
        shape=counts.shape,
        dtype="float32" if is_float else counts.dtype.name,
        saturation=saturation,
        bands=bands,
        objects=tuple(Sample(name=name) for name in names),
        bit_depth=bit_depth,
        count_scale=gain,
    )


def _padding(counts: NDArray[Any]) -> int:
    """Some cameras shift 12 bits to the top of 16, and so clip at 65520 and never at 65535."""
    bits = int(np.bitwise_or.reduce(counts, axis=None))
    return (
        bits & -bits
        if bits.bit_count() >= 6 and len(np.unique(counts.ravel()[:: counts.size // 9973 + 1])) > 20
        else 1
    )


def _refuse_repeats(frames: Sequence[Frame]) -> None:
    """One picture may serve as chart and object, but not as two bands, or twice in an average."""
    seen = set()
    for frame in frames:
        if (key := (frame.path, frame.page, frame.channel, frame.role)) in seen:
            raise InputError(f"{frame.where}: {frame.path.name} is listed twice. Correct or delete the row.")
        seen.add(key)


def _bands(lit: Sequence[Frame]) -> tuple[Band, ...]:
    bands: dict[str, Band] = {}
    subjects: dict[tuple[Role, str], dict[str, Frame]] = {}
    for frame in lit:
        known = bands.setdefault(frame.band.name, frame.band)
        if known.wavelength_nm is None:
            bands[known.name] = frame.band
        elif frame.band.wavelength_nm not in (None, known.wavelength_nm):
            raise InputError(
                f"{frame.where}: band '{known.name}' was at {known.wavelength_nm:g} nm above. Correct one."
            )
        subjects.setdefault((frame.role, frame.target), {})[known.name] = frame
    for (role, target), found in subjects.items():
        if missing := [name for name in bands if name not in found]:
            subject = f"'{target}'" if target else f"the {role.replace('_', ' ')}"
            raise InputError(
                f"{next(iter(found.values())).where}: {subject} has no frame for {', '.join(missing[:10])}, "
                "which others have. Add the frames, or check the bands' spelling."
            )
    if all(band.wavelength_nm for band in bands.values()):
        return tuple(sorted(bands.values(), key=lambda band: band.wavelength_nm or 0))
    return tuple(bands.values())


def _load(frames: Sequence[Frame]) -> Iterator[ImageFile]:
    for path, pages in groupby(frames, lambda frame: frame.path):
        with open_stack(path) as stack:
            yield from (stack.read(frame.page, frame.channel) for frame in pages)


def frame_entries(frames: Sequence[Frame], header: ScanHeader) -> Iterator[Entry]:
    """Each frame, loaded and checked when its turn comes."""
    repeats: Counter[tuple[Any, ...]] = Counter()
    timed = set()
    for frame, image in zip(frames, _load(frames), strict=True):
        exposure_s = frame.exposure_s or image.exposure_s
        timed.add(exposure_s is not None)
        if len(timed) > 1:
            raise InputError(
                f"{frame.where}: some frames have an exposure and some have none. Give one for each."
            )
        reading = Reading(
            frame.role, frame.target, Position(frame.band.name or None), exposure_s=exposure_s or 1.0
        )
        yield reading._replace(repeat=repeats[reading.key]), _checked(frame, image.counts, header)
        repeats[reading.key] += 1


def _checked(frame: Frame, counts: NDArray[Any], header: ScanHeader) -> NDArray[Any]:
    subject = f"{frame.where}: {frame.path.name}"
    if counts.dtype.kind == "f":
        counts = counts.astype(np.float32, copy=False) * header.count_scale
        if not np.isfinite(counts).all():
            raise InputError(f"{subject} holds NaN or infinite values. Import the camera's own counts.")
    if counts.shape != header.shape:
        raise InputError(
            f"{subject} is {counts.shape[1]} × {counts.shape[0]} pixels, but the first frame is "
            f"{header.shape[1]} × {header.shape[0]}. All frames must be the same size."
        )
    if counts.dtype.name != header.dtype:
        raise InputError(
            f"{subject} holds {counts.dtype.name}, but the first frame {header.dtype}. Save them alike."
        )
    bit_depth = header.bit_depth
    if bit_depth and (top := counts.max()) >= 2**bit_depth:
        raise InputError(
            f"{subject} reaches {top}, but {bit_depth} bits end at {2**bit_depth - 1}. "
            f"Give --bit-depth {int(top).bit_length()} or more."
        )
    return counts
