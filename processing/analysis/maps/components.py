"""Principal components and the minimum noise fraction, which bring out underdrawing and retouching."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ....base import FilePath, InputError, require_new, suggest
from ....base.threads import Progress, no_progress
from ....spectra import Floats
from ....storage import open_image_result
from ....storage.result.schema import LayerSpec
from ..channels import ChannelReader
from .records import ComponentsRecord
from .streaming import create_maps, each_window, sampled_windows, windows

_METHODS = {"pca": "Principal components", "mnf": "Minimum noise fraction"}
_DEFAULT_COUNT = 10
# More pixels than this change no component visibly.
_SAMPLED_PX = 8_000_000


def map_components(
    result: FilePath,
    output: FilePath,
    *,
    method: Literal["pca", "mnf"] = "pca",
    count: int | None = None,
    layer: str | None = None,
    progress: Progress = no_progress,
) -> ComponentsRecord:
    """Write the first `count` components (by default up to 10) of the measured bands, or of a `layer`.

    PCA orders them by variance. MNF (Green et al.) orders them by the ratio of signal to noise, and takes the
    noise from the differences between diagonal neighbours.
    """
    require_new(output)
    if method not in _METHODS:
        raise InputError(f"'{method}' is not a kind of component. {suggest(method, _METHODS)}")
    with open_image_result(result) as opened:
        channels = ChannelReader.of_layer(opened, layer) if layer else ChannelReader.measured(opened)
        count = min(len(channels), _DEFAULT_COUNT) if count is None else count
        if not 1 <= count <= len(channels):
            raise InputError(
                f"{result} has {len(channels)} bands. Give a `count=` from 1 to {len(channels)}."
            )
        mean, eigenvalues, loadings = _decompose(channels, method)
        projected = channels.times(loadings[:, :count])
        offsets = (mean @ loadings[:, :count]).astype(np.float32)
        names = [f"{'PC' if method == 'pca' else 'MNF'} {number}" for number in range(1, count + 1)]
        with create_maps(
            output, [LayerSpec("components", "component", names, _METHODS[method])], opened
        ) as writer:

            def write(rows: slice, columns: slice) -> None:
                planes, mask = projected.read(rows, columns)
                planes -= offsets[:, None, None]
                writer.write(rows.start, columns.start, components=planes, mask=mask)

            each_window(write, windows(opened.shape), progress)
            writer.details = record = ComponentsRecord(
                **dict(opened.caption),
                simulated=opened.simulated,
                method=method,
                bands=channels.names,
                eigenvalues=tuple(eigenvalues),
                notes=channels.notes,
            )
            writer.extras = {"picture": opened.preview, "mean": mean, "loadings": loadings[:, :count]}
    return record


def _decompose(channels: ChannelReader, method: str) -> tuple[Floats, Floats, Floats]:
    """The mean, the eigenvalues from the largest, and the (bands, components) loadings."""

    def moments(rows: slice, columns: slice) -> list[Floats]:
        planes, mask = channels.read(rows, columns)
        good = mask == 0
        if method == "pca":
            return [_moments(planes, good)]
        differences = planes[:, :-1, :-1] - planes[:, 1:, 1:]
        return [_moments(planes, good), _moments(differences, good[:-1, :-1] & good[1:, 1:])]

    totals = np.sum(each_window(moments, sampled_windows(channels.result.shape, _SAMPLED_PX)), axis=0)
    if totals[:, 0, 0].min() <= len(channels):
        raise InputError(f"Nearly all of {channels.result.path} is masked, so it has no components.")
    mean, covariance = _mean_and_covariance(totals[0])
    whitening = np.eye(len(mean))
    if method == "mnf":
        power, directions = np.linalg.eigh(_mean_and_covariance(totals[1])[1] / 2)
        # A band that is a sum of others has no noise of its own, only rounding.
        whitening = directions / np.sqrt(np.maximum(power, 1e-6 * power[-1] + 1e-30))
    eigenvalues, vectors = np.linalg.eigh(whitening.T @ covariance @ whitening)
    loadings = whitening @ vectors[:, ::-1]
    # An eigenvector's sign is arbitrary, and would differ from machine to machine.
    largest = loadings[np.abs(loadings).argmax(axis=0), np.arange(len(mean))]
    return mean, eigenvalues[::-1], loadings * np.sign(largest)


def _moments(planes: Floats, good: NDArray[np.bool_]) -> Floats:
    """The sums of products of 1 and the bands, over the good pixels. It overwrites `planes`."""
    pixels, count = planes.reshape(len(planes), -1), int(np.count_nonzero(good))
    bad = np.flatnonzero(~good)
    pixels[:, bad] = 0
    mean = pixels.sum(axis=1) / np.float32(max(count, 1))
    # Centred first, so that float32 keeps the weak components.
    pixels -= mean[:, None]
    pixels[:, bad] = 0
    with_one = np.concatenate([[1], mean.astype(float)])
    return np.asarray(count * np.outer(with_one, with_one) + np.pad(pixels @ pixels.T, (1, 0)))


def _mean_and_covariance(moments: Floats) -> tuple[Floats, Floats]:
    count, mean = moments[0, 0], moments[0, 1:] / moments[0, 0]
    return mean, (moments[1:, 1:] - count * np.outer(mean, mean)) / (count - 1)
