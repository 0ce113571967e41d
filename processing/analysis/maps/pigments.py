"""Paint maps: for each paint of a palette, the probability that it is in each pixel."""

from pathlib import Path

import numpy as np

from ....base import FilePath, InputError, require_new
from ....base.threads import Progress, no_progress, slices
from ....estimation.pigments import MAX_PAINTS
from ....spectra import Floats, Spectra, load_spectra
from ....storage import open_image_result
from ....storage.result.schema import LayerSpec
from ..pigments import PaintFinder
from .legend import legend_colours
from .records import PaintShare, PigmentsRecord
from .streaming import create_maps, each_window, windows

# The network's layers for this many pixels stay in the processor's cache.
_CACHE_PX = 4100


def map_pigments(
    result: FilePath,
    output: FilePath,
    palette: FilePath | Spectra,
    *,
    scale: str | None = None,
    progress: Progress = no_progress,
) -> PigmentsRecord:
    """Write a layer `probability`, with a plane for each paint and a last one for "none of these".

    `palette` holds the paints' masstones, and if possible their tints and the white. `scale` is for its file.
    """
    require_new(output)
    spectra = load_spectra(palette, scale=scale)
    with open_image_result(result) as opened:
        finder = PaintFinder(opened, spectra)
        if len(paints := finder.palette.paints) > MAX_PAINTS:
            raise InputError(
                f"{spectra.source} holds {len(paints)} paints, and the limit for a map is {MAX_PAINTS}. "
                "Keep those that the painter could have used."
            )
        classifier = finder.classifier
        names = classifier.names
        with create_maps(
            output, [LayerSpec("probability", "paint", names, "Probability of each paint")], opened
        ) as writer:

            def write(rows: slice, columns: slice) -> Floats:
                planes, mask = finder.channels.read(rows, columns)
                pixels, good = planes.reshape(len(planes), -1), mask.ravel() == 0
                probability = np.empty((len(names), mask.size), np.float32)
                for block in slices(mask.size, _CACHE_PX):
                    probability[:, block] = classifier.probabilities(pixels[:, block])
                writer.write(
                    rows.start, columns.start, probability=probability.reshape(-1, *mask.shape), mask=mask
                )
                counted = probability.compress(good, axis=1)
                likeliest = np.count_nonzero(counted == counted.max(axis=0), axis=1)
                return np.array([likeliest, counted.sum(axis=1), np.full(len(names), counted.shape[1])])

            likeliest, present, unmasked = np.sum(each_window(write, windows(opened.shape), progress), axis=0)
            if not unmasked.any():
                raise InputError(
                    f"All of {result} is masked, so its paints cannot be mapped. See its verdict."
                )
            likeliest, present = likeliest / unmasked, present / unmasked
            shares = [
                PaintShare(
                    name=paint.name,
                    likeliest=share,
                    present=mean,
                    tints=len(paint.tints),
                    is_white=paint.is_white,
                )
                for paint, share, mean in zip(paints, likeliest[:-1], present[:-1], strict=True)
            ]
            writer.details = record = PigmentsRecord(
                **dict(opened.caption),
                simulated=opened.simulated,
                palette=Path(spectra.source).name,
                bands=finder.channels.names,
                paints=(*shares, PaintShare(name=names[-1], likeliest=likeliest[-1], present=present[-1])),
                alike=classifier.alike,
                notes=finder.notes,
            )
            writer.extras = {"picture": opened.preview, "paint_srgb": legend_colours(finder.palette)}
    return record
