"""What is particular to hyperspectral cubes: line-scan references, and cubes that are reflectance already."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ....base import InputError
from ....spectra.formats import ParsedSpectra, settle_scale
from ....storage import Role
from ....storage.images import ImageStack, open_stack
from .pages import Frame

Signal: TypeAlias = Literal["counts", "reflectance"]

_LINE_ROLES = (Role.DARK, Role.FLAT, Role.WHITE, Role.CLOSING_WHITE)
_FEWEST_CUBE_BANDS = 20
"""No filter wheel or LED panel has this many."""
_BRIGHTEST = 1.5
_SAMPLED_BANDS = 16


def is_line_reference(frame: Frame, height: int) -> bool:
    return frame.file.role in _LINE_ROLES and frame.stack.line_count not in (None, height)


def line_whites_as_flats(frames: Sequence[Frame], notes: list[str]) -> list[Frame]:
    """A line-scan camera's white spans its line, and so shows the response of every pixel, as a flat does."""
    height = next((frame.stack.line_count for frame in frames if frame.file.role not in _LINE_ROLES), None)
    whites = [frame for frame in frames if frame.file.role is Role.WHITE]
    if not (height and whites and is_line_reference(whites[0], height)):
        return list(frames)
    if any(frame.file.role is Role.FLAT for frame in frames):
        return list(frames)
    notes.append("The white is a line-scan reference, so it serves as the flat too.")
    return [*frames, *(frame._replace(file=frame.file._replace(role=Role.FLAT)) for frame in whites)]


def spread_lines(lines: NDArray[Any], height: int, saturation: float) -> NDArray[Any]:
    """A line-scan camera sees every line with the same pixels, so its references are averaged over their lines."""
    known = np.isfinite(lines)
    with np.errstate(invalid="ignore"):
        mean = np.where(known, lines, 0).sum(axis=0, dtype=float) / known.sum(axis=0)
    top = np.fmax.reduce(lines, axis=0)
    line = np.where(top >= saturation, top, mean if lines.dtype.kind == "f" else mean.round())
    return np.tile(line.astype(lines.dtype), (height, 1))


def holds_reflectance(frames: Sequence[Frame], signal: Signal | None, notes: list[str]) -> bool:
    references = [frame.file for frame in frames if frame.file.role in _LINE_ROLES]
    first = frames[0].stack
    if signal == "reflectance" and references:
        raise references[0].error(
            f"reflectance needs no {references[0].role}. Delete the row, or leave out `signal=`."
        )
    if signal or references:
        return signal == "reflectance"
    if all(frame.stack.is_reflectance for frame in frames):
        reason = "as the file says"
    elif (
        first.stored_dtype is not None
        and first.stored_dtype.kind == "f"
        and sum(bool(page.wavelength_nm) for page in first.pages) >= _FEWEST_CUBE_BANDS
        and _sample(first).max() <= _BRIGHTEST
    ):
        reason = "since its values run from 0 to about 1"
    elif any(frame.stack.is_reflectance for frame in frames):
        raise InputError(
            "Some of these files say that they hold reflectance, and some do not. Say which with `signal=`."
        )
    else:
        return False
    notes.append(
        f'{first.path} was read as reflectance, {reason}. If it holds counts, give `signal="counts"`.'
    )
    return True


def full_reflectance(stack: ImageStack, scale: str | None, notes: list[str]) -> float:
    """The value that means a reflectance of 1 in this file."""
    levels = _sample(stack)
    if (
        stack.stored_dtype is not None
        and stack.stored_dtype.kind != "f"
        and not (stack.full_reflectance or scale)
    ):
        raise InputError(
            f"{stack.path} holds reflectance as whole numbers up to {levels.max():.0f}, and does not say which one "
            "means 100 %. Add a line such as `reflectance scale factor = 10000` to its header, or give `scale=`."
        )
    level = float(max(np.median(levels), 1e-9))
    parsed = ParsedSpectra(
        str(stack.path), np.array([550.0]), np.array([[level]]), {}, full_scale=stack.full_reflectance
    )
    values, decisions = settle_scale(parsed, "reflectance", scale)
    notes += decisions
    return float(f"{level / values[0, 0]:.9g}")


def _sample(stack: ImageStack) -> NDArray[Any]:
    """How high the picture reaches, glints apart, in some bands away from a cube's noisy ends."""
    count = len(stack.pages)
    chosen = np.unique(np.linspace(0.1 * count, 0.9 * count, _SAMPLED_BANDS).astype(int))
    with open_stack(stack.path) as opened:
        bands = (opened.read(index).counts[::4, ::4] for index in chosen)
        return np.array([np.quantile(np.nan_to_num(band, posinf=0, neginf=0), 0.95) for band in bands])
