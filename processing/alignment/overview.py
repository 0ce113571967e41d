"""What a small picture of each band tells alignment: roughly how far it moved, and where to look closer."""

import cv2
import numpy as np

from ...spectra import Floats
from ..rasters import Image, binned, full_noise

# A shift is looked for further out than a filter can cause, so that a chart which moved by a whole patch is
# never mistaken for one that hardly moved.
_SEARCH_FRACTION = 0.25


class Edges:
    """The direction of each edge, as twice its angle, which is the same when the contrast is reversed."""

    def __init__(self, image: Image) -> None:
        smooth = cv2.GaussianBlur(image, (5, 5), 0.8)
        across, down = cv2.Sobel(smooth, -1, 1, 0, ksize=1), cv2.Sobel(smooth, -1, 0, 1, ksize=1)
        slope_squared = across * across + down * down
        # Edges well above the usual slope count alike, so that no band's strongest edges decide alone.
        faint = 4 * float(np.median(slope_squared[::5, ::5])) + 0.1 * float(slope_squared.mean()) + 1e-30
        weight = 1 / (slope_squared + faint)
        self.strength = np.asarray(slope_squared * weight, np.float32)
        self._image = image
        height, width = image.shape
        field = np.zeros((cv2.getOptimalDFTSize(height), cv2.getOptimalDFTSize(width), 2), np.float32)
        for part, values in enumerate([(across * across - down * down) * weight, 2 * across * down * weight]):
            field[2 : height - 2, 2 : width - 2, part] = values[2:-2, 2:-2] - values.mean()
        self._spectrum = cv2.dft(field)

    def shifts_from(self, reference: "Edges") -> list[Floats]:
        """The likeliest x, y shifts, in order. Dust and other marks on the sensor can make the first nil."""
        product = cv2.mulSpectrums(self._spectrum, reference._spectrum, 0, conjB=True)
        height, width = product.shape[:2]
        down, across = (np.arange(-(r := int(n * _SEARCH_FRACTION)), r + 1) for n in (height, width))
        scores = cv2.idft(product)[:, :, 0][down][:, across]
        # Among the nearly equal peaks of a repeating pattern, one that a filter could cause comes first.
        distance = np.hypot(down[:, None], across) / max(height, width)
        near = scores * np.interp(distance, [0, 0.035, 0.1], [1, 0.95, 0.6])
        highest, first = (np.unravel_index(each.argmax(), each.shape) for each in (scores, near))
        near[max(first[0] - 1, 0) : first[0] + 2, max(first[1] - 1, 0) : first[1] + 2] = -np.inf
        peaks = [first, np.unravel_index(near.argmax(), near.shape)]

        def support(peak: tuple[np.intp, ...]) -> float:
            return float(scores[peak]) * (1 + self._likeness(reference, across[peak[1]], down[peak[0]]))

        # A chart's edges repeat, but its colours do not: they tell whether it really moved that far.
        if highest != first and support(highest) > 1.05 * support(first):
            peaks = [highest]
        return [np.array([across[column], down[row]], float) for row, column in peaks]

    def agreement(self, reference: "Edges", shift: Floats) -> float:
        """The correlation of the two bands' edge directions at an x, y shift: near 0 between unrelated pictures."""
        product = cv2.mulSpectrums(self._spectrum, reference._spectrum, 0, conjB=True)
        shared = cv2.idft(product)[int(shift[1]), int(shift[0]), 0]
        return float(shared / (cv2.norm(self._spectrum) * cv2.norm(reference._spectrum) + 1e-30))

    def _likeness(self, reference: "Edges", x: int, y: int) -> float:
        height, width = self._image.shape
        shifted = self._image[max(y, 0) : height + min(y, 0), max(x, 0) : width + min(x, 0)]
        unshifted = reference._image[max(-y, 0) : height - max(y, 0), max(-x, 0) : width - max(x, 0)]
        return abs(float(cv2.matchTemplate(shifted, unshifted, cv2.TM_CCOEFF_NORMED)[0, 0]))


def _detail(edges: list[Edges], side: float) -> tuple[Floats, Floats, Floats]:
    """The x and y of many squares' centres, and how much each has of edges that show in every band."""
    step = max(int(side / 4), 1)
    size = (max(round(side / step * 0.75), 1),) * 2
    detail = np.mean([np.log(cv2.blur(binned(band.strength, step), size) + 1e-3) for band in edges], axis=0)
    # What most of the frame has is background or noise, unless nothing has more.
    detail = np.exp(detail.ravel())
    rows, columns = (length // step for length in edges[0].strength.shape)
    y, x = (np.indices((rows, columns), np.float32).reshape(2, -1) + 0.5) * step
    return x, y, detail - 0.9 * np.quantile(detail, 0.1)


def places_near(edges: list[Edges], side: float, targets: Floats, taken: Floats) -> Floats:
    """The centre of a detailed square near each target, clear of the `taken` ones if that can be."""
    x, y, detail = _detail(edges, side)
    for centre in taken:
        detail = np.where(
            np.maximum(np.abs(x - centre[0]), np.abs(y - centre[1])) < side, detail / 50, detail
        )
    best = [np.argmax(detail / (np.hypot(x - each[0], y - each[1]) + side) ** 3) for each in targets]
    return np.column_stack([x[best], y[best]]).astype(float)


def detailed_places(edges: list[Edges], side: float, count: int) -> Floats:
    """The x, y centres of squares with edges in every band, each as far as it can be from those before."""
    x, y, detail = _detail(edges, side)
    distance = np.hypot(x - np.average(x, weights=detail), y - np.average(y, weights=detail)) + side
    places = []
    for _ in range(count):
        best = np.argmax(detail * distance)
        places.append((x[best], y[best]))
        distance = np.minimum(distance, np.hypot(x - x[best], y - y[best]))
    return np.array(places, float)


def has_detail(window: Image) -> bool:
    """Whether anything stands out from the noise and from a smooth change of light."""
    clean = np.asarray(cv2.medianBlur(window, 3), np.float32)
    features = cv2.GaussianBlur(clean, (0, 0), 1.5) - cv2.GaussianBlur(clean, (0, 0), 4)
    return bool(
        np.abs(features[8:-8, 8:-8]).max(initial=0) > 1.5 * full_noise(window) + 0.005 * np.abs(clean).mean()
    )
