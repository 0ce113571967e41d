"""Which pages of the listed files to read, and which band each one holds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....base import some
from ....base.folder_guard import permitted
from ....storage import Band, Position, Role
from ....storage.images import Channel, ImagePage, ImageStack, open_stack
from .listing import ListedFile


class Frame(NamedTuple):
    """One page of a listed file. `band` is None for a dark that serves every band.

    `stack` is closed, and is kept for what it says about the file.
    """

    file: ListedFile
    stack: ImageStack
    page: int
    band: Band | None
    channel: Channel | None = None

    @property
    def position(self) -> Position:
        return Position(self.band.setup_name if self.band else None, self.file.tile)


def list_frames(files: Sequence[ListedFile], notes: list[str]) -> list[Frame]:
    stacks = {}
    for path in dict.fromkeys(file.path for file in files):
        permitted(path)
        with open_stack(path) as stacks[path]:
            notes += stacks[path].notes
    lit = [stacks[file.path] for file in files if file.role is not Role.DARK]
    # References are often saved without the names and wavelengths that the object's file has.
    model = max(lit, key=lambda stack: _is_named(stack.pages) and _band_count(stack.pages) > 1, default=None)
    frames = [
        frame for file in files for frame in _frames(file, stacks[file.path], model.pages if model else [])
    ]
    bad = {frame.band.name for frame in frames if frame.band and frame.stack.pages[frame.page].is_bad}
    if bad:
        notes.append(f"These bands are marked as bad, and were left out: {some(sorted(bad))}.")
    return [frame for frame in frames if not (frame.band and frame.band.name in bad)]


def subject_frame(frames: Sequence[Frame]) -> Frame:
    """The first frame of an object or a chart, which the references must be like."""
    return next(frame for frame in frames if frame.file.role in (Role.OBJECT, Role.CHART))


def _frames(file: ListedFile, stack: ImageStack, model: Sequence[ImagePage]) -> Iterator[Frame]:
    count, is_dark = len(stack.pages), file.role is Role.DARK
    if file.page is not None and not 0 <= file.page < count:
        raise file.error(f"{file.path.name} has no page {file.page + 1}. Give 1 to {count}.")
    chosen = range(count) if file.page is None else [file.page]
    is_one_band = _band_count(stack.pages) == 1 or file.page is not None
    if file.band and not is_one_band and not (is_dark and not _is_named(stack.pages)):
        raise file.error(
            f"{file.path.name} has {count} pages. Give a page, or no band to take every page as a band."
        )
    if not _is_named(stack.pages) and _band_count(stack.pages) == _band_count(model):
        own = _bands(model)
    else:
        # A stack of darks that matches no stack of bands is a series of repeats.
        own = {} if is_dark and not _is_named(stack.pages) else _bands(stack.pages)
    for index in chosen:
        band = Band(file.band, file.wavelength_nm) if file.band else own.get(stack.pages[index].band)
        yield Frame(file, stack, index, band)


def _band_count(pages: Sequence[ImagePage]) -> int:
    return len({page.band for page in pages})


def _is_named(pages: Sequence[ImagePage]) -> bool:
    return all(page.name or page.wavelength_nm for page in pages)


def _bands(pages: Sequence[ImagePage]) -> dict[int, Band]:
    """A file's bands, named as well as it allows. A lone band with no wavelength needs the list to name it."""
    firsts = {page.band: page for page in pages}
    by_wavelength = {
        number: Band(f"{page.wavelength_nm:.7g}nm", page.wavelength_nm)
        for number, page in firsts.items()
        if page.wavelength_nm
    }
    if len(set(by_wavelength.values())) == len(firsts):
        return by_wavelength
    if len(firsts) == 1:
        return {}
    has_names = len({page.name for page in firsts.values()} - {""}) == len(firsts)
    return {
        number: Band(page.name if has_names else f"page {number + 1}", page.wavelength_nm)
        for number, page in firsts.items()
    }
