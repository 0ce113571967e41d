"""Everything like one spot: each pixel's spectral angle and distance from a region's mean."""

import numpy as np

from ....base import FilePath, InputError, require_new
from ....base.threads import Progress, no_progress
from ....spectra import Floats
from ....storage import open_image_result
from ....storage.result.schema import LayerSpec
from ...windows import Region
from ..channels import ChannelReader
from .records import SimilarityRecord
from .streaming import create_maps, each_window, windows

DEFAULT_WITHIN_DEG = 3.0

_LAYERS = (
    LayerSpec("angle", title="Spectral angle", units="°"),
    LayerSpec("distance", title="Spectral distance", units="RMSE"),
    LayerSpec("similar", title="Similar", dtype="u1"),
)


def map_similarity(
    result: FilePath,
    output: FilePath,
    region: Region | tuple[int, ...],
    *,
    within_deg: float = DEFAULT_WITHIN_DEG,
    layer: str | None = None,
    progress: Progress = no_progress,
) -> SimilarityRecord:
    """Write how like `region` each pixel is, in the result's main layer or in `layer`.

    The angle ignores brightness, and the distance does not. Pixels `within_deg` are marked as similar.
    """
    require_new(output)
    if not 0 < within_deg <= 90:
        raise InputError(f"A spectral angle of {within_deg:g}° is no limit. Give `within_deg=` from 0 to 90.")
    region = Region(*region)
    with open_image_result(result) as opened:
        channels = ChannelReader.of_layer(opened, layer)
        target = channels.mean(region).astype(np.float32)
        if not (length := np.linalg.norm(target)):
            raise InputError(
                f"The region {region} is pure black, which has no spectral angle. Choose another."
            )
        with create_maps(output, _LAYERS, opened) as writer:

            def write(rows: slice, columns: slice) -> Floats:
                planes, mask = channels.read(rows, columns)
                # From the differences, since a cosine near 1 has few figures left in float32.
                planes -= target[:, None, None]
                squares = np.einsum("wyx,wyx->yx", planes, planes)
                along = np.tensordot(target / length, planes, 1)
                angle = np.degrees(np.arctan2(np.sqrt(np.abs(squares - along * along)), length + along))
                similar = (angle <= within_deg) & (mask == 0)
                maps = {"angle": angle, "distance": np.sqrt(squares / len(target)), "similar": similar}
                writer.write(rows.start, columns.start, mask=mask, **maps)
                return np.array([np.count_nonzero(similar), mask.size - np.count_nonzero(mask)], float)

            similar, unmasked = np.sum(each_window(write, windows(opened.shape), progress), axis=0)
            writer.details = record = SimilarityRecord(
                **dict(opened.caption),
                simulated=opened.simulated,
                region=region,
                within_deg=within_deg,
                similar_share=similar / unmasked,
            )
            writer.extras = {"picture": opened.preview, "target": target}
    return record
