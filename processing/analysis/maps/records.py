"""What each kind of map says about itself. Shares are of the unmasked pixels."""

from typing import Literal, TypeAlias

from ....storage import ImageResult
from ....storage.records import Caption, Record


class MapRecord(Caption):
    instrument: Literal["camera"] = "camera"
    simulated: bool
    notes: tuple[str, ...] = ()


class PaintShare(Record):
    """`likeliest` is the share of pixels where no paint is likelier; `present`, the mean of its probability."""

    name: str
    likeliest: float
    present: float
    tints: int = 0
    is_white: bool = False


class PigmentsRecord(MapRecord):
    """`alike` holds the pairs of paints that the `bands` cannot tell apart."""

    analysis: Literal["pigments"] = "pigments"
    palette: str
    bands: tuple[str, ...]
    paints: tuple[PaintShare, ...]
    alike: tuple[tuple[str, str], ...]


class ComponentsRecord(MapRecord):
    """`eigenvalues` are variances for PCA, and 1 + the ratio of signal to noise for MNF. All are kept."""

    analysis: Literal["components"] = "components"
    method: Literal["pca", "mnf"]
    bands: tuple[str, ...]
    eigenvalues: tuple[float, ...]


class SimilarityRecord(MapRecord):
    analysis: Literal["similar"] = "similar"
    region: tuple[int, int, int, int]
    within_deg: float
    similar_share: float


class ChangeRecord(MapRecord):
    """`scale` and `rotation_deg` are the later picture's. `compared_share` is of the whole earlier one."""

    analysis: Literal["change"] = "change"
    scale: float
    rotation_deg: float
    residual_px: float | None
    compared_share: float
    changed_share: float
    mean_delta_e: float
    mean_changed_delta_e: float | None


AnyMapRecord: TypeAlias = PigmentsRecord | ComponentsRecord | SimilarityRecord | ChangeRecord

_BY_MAIN_LAYER: dict[str, type[AnyMapRecord]] = {
    "probability": PigmentsRecord,
    "components": ComponentsRecord,
    "angle": SimilarityRecord,
    "delta_e": ChangeRecord,
}


def map_record(result: ImageResult) -> AnyMapRecord | None:
    """None for a result that is not a map."""
    kind = _BY_MAIN_LAYER.get(result.layer().name)
    return None if kind is None else result.record(kind)
