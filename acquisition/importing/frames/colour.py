"""The bands of colour frames: three from a mosaic or an RGB image, or one behind a narrow filter."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....storage import Band, Role
from ....storage.images import CHANNELS, Channel, open_stack
from .pages import Frame, subject_frame

_WHOLE_SENSOR = "colour"
"""The setup of a colour camera that has no filter named."""


class ColourFrames(NamedTuple):
    """Where `is_mosaic`, frames that differ only in their band's channel are one reading."""

    frames: list[Frame]
    is_mosaic: bool = False


def split_colours(frames: Sequence[Frame], notes: list[str]) -> ColourFrames:
    lit = [frame for frame in frames if frame.file.role is not Role.DARK]
    subject = subject_frame(frames)
    with open_stack(subject.file.path) as stack:
        colour = stack.colour(subject.page)
    same_page = (each for each in lit if (each.file.path, each.page) == (subject.file.path, subject.page))
    if not colour and len({channel for each in same_page for channel in each.file.channels}) > 1:
        raise subject.file.error(f"{subject.file.path.name} is grey, so it holds one band. List it once.")
    asked = any(frame.file.channels for frame in lit)
    is_narrow = not asked and all(frame.band and frame.band.wavelength_nm for frame in lit)
    if colour == "mosaic" and is_narrow:
        notes.append(
            "Each band has a wavelength, so each cell of the colour mosaic was averaged into one pixel. For three "
            "bands a shot at full size, add a `channel` column that says all."
        )
    if is_narrow or not (colour or asked):
        return ColourFrames(list(frames))
    kinds = list({(frame.band, frame.file.channels): frame for frame in lit}.values())
    if colour != "mosaic":
        return ColourFrames([each for frame in frames for each in _rgb_frames(frame, kinds)])
    setups = _mosaic_setups(lit)
    return ColourFrames([each for frame in frames for each in _mosaic_frames(frame, kinds, setups)], True)


def one_for_each_shot(frames: Sequence[Frame]) -> list[Frame]:
    """A mosaic is stored once, whichever of its channels are bands."""
    shots = {(each.file.path, each.file.role, each.band and each.band.setup_name): each for each in frames}
    return list(shots.values())


def _channel_band(frame: Frame, channel: Channel, lit: Sequence[Frame]) -> Band:
    """A name that the list gives to one channel alone is the band's. Otherwise it is the filter's."""
    if frame.band is None:
        return Band(channel)
    channels = {each.file.channels for each in lit if each.band and each.band.name == frame.band.name}
    return frame.band if channels == {(channel,)} else Band(f"{frame.band.name} {channel}")


def _rgb_frames(frame: Frame, lit: Sequence[Frame]) -> Iterator[Frame]:
    """Each channel is a frame of its own, so a dark is stored for each band that its channel serves."""
    for channel in frame.file.channels or CHANNELS:
        if frame.file.role is not Role.DARK:
            yield frame._replace(band=_channel_band(frame, channel, lit), channel=channel)
            continue
        served = [each for each in lit if channel in (each.file.channels or CHANNELS)]
        own = [each for each in served if frame.band and each.band == frame.band]
        is_listed = any(frame.band and each.band == frame.band for each in lit)
        for band in dict.fromkeys(
            _channel_band(each, channel, lit) for each in (own if is_listed else served)
        ):
            yield frame._replace(band=band, channel=channel)


def _mosaic_setups(lit: Sequence[Frame]) -> dict[str, str]:
    """The setup of each listed name. Names that are listed for the same shot share one."""
    shots: dict[tuple[object, ...], dict[str, None]] = {}
    for frame in lit:
        name = frame.band.name if frame.band else _WHOLE_SENSOR
        shots.setdefault((frame.file.path, frame.file.role), {})[name] = None
    return {name: " + ".join(sorted(names)) for names in shots.values() for name in names}


def _mosaic_frames(frame: Frame, lit: Sequence[Frame], setups: dict[str, str]) -> Iterator[Frame]:
    setup = setups.get(frame.band.name if frame.band else _WHOLE_SENSOR)
    if frame.file.role is Role.DARK:
        for channel in frame.file.channels or CHANNELS:
            yield frame._replace(band=Band(setup) if setup and frame.band else None, channel=channel)
        return
    for channel in frame.file.channels or CHANNELS:
        band = _channel_band(frame, channel, lit)._replace(setup=setup, channel=channel)
        yield frame._replace(band=band, channel=channel)
