"""Reading the frames one at a time, as the scan's writer asks for them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from ....base.threads import Progress
from ....storage import Reading
from ....storage.images import ImageFile, RawFile, open_stack
from ....storage.scan.writer import Entry
from .cubes import is_line_reference, spread_lines
from .exposures import Exposures
from .frame_format import FrameFormat
from .pages import Frame, subject_frame
from .repeats import Repeats


class Loader:
    """`subject` is the frame that sets the scan's form. `divisors` has what a file of reflectance means by 1."""

    def __init__(self, frames: Sequence[Frame], keeps_mosaic: bool, notes: list[str]) -> None:
        self._frames, self._keeps_mosaic, self._notes = frames, keeps_mosaic, notes
        self.divisors: dict[Path, float] = {}
        self.subject = subject_frame(frames)
        # A camera that looks down at a copy stand guesses which way up it is, anew for each shot.
        self._raw_orientation = self.subject.stack.pages[0].orientation
        raws = (frame.stack for frame in frames if isinstance(frame.stack, RawFile))
        if any(raw.pages[0].orientation != self._raw_orientation for raw in raws):
            notes.append(
                f"The raw files differ on which way is up. All were turned as {self.subject.file.path.name} is, so "
                "that darks and flats stay on their own pixels."
            )

    def subject_image(self) -> ImageFile:
        (image,) = self._images([self.subject])
        return image

    def _images(self, frames: Sequence[Frame]) -> Iterator[ImageFile]:
        for path, pages in groupby(frames, lambda frame: frame.file.path):
            with open_stack(path) as stack:
                orientation = self._raw_orientation if isinstance(stack, RawFile) else None
                for frame in pages:
                    image = stack.read(frame.page, frame.channel, orientation)
                    yield image if self._keeps_mosaic else image.binned()

    def entries(self, form: FrameFormat, progress: Progress) -> Iterator[Entry]:
        exposures, repeats = Exposures(self._notes), Repeats(self._frames)
        height = form.shape[0]
        for done, (frame, image) in enumerate(zip(self._frames, self._images(self._frames), strict=True), 1):
            file, level = frame.file, form.level(frame, image)
            if is_line_reference(frame, height):
                self._notes.append(
                    f"{file.path.name} was taken as a line-scan reference, and its lines averaged."
                )
                image = image._replace(counts=spread_lines(image.counts, height, level))
            form.check_form(frame, image)
            counts = form.counts(frame, image, level)
            reading = Reading(file.role, file.target, frame.position)
            if self.divisors:
                counts = counts / np.float32(self.divisors[file.path])
                readings = [reading]
            else:
                reading = reading._replace(exposure_s=exposures.exposure_s(file, image))
                readings = [reading._replace(gain=gain) for gain in exposures.gains(file, image)]
            for reading in readings:
                yield repeats.numbered(reading, file, counts, form.saturation), counts
            progress(done, len(self._frames))
