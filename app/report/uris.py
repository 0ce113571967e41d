"""Pictures as data URIs, to go inside a page."""

import base64

import cv2
import numpy as np
from numpy.typing import NDArray

_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 92, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]


def image_uri(pixels: NDArray[np.uint8], *, lossless: bool = False) -> str:
    """Grey (y, x) or sRGB (y, x, 3), as JPEG or PNG."""
    in_opencv_order = pixels[..., ::-1] if pixels.ndim == 3 else pixels
    kind, options = ("png", []) if lossless else ("jpeg", _JPEG)
    return data_uri(kind, cv2.imencode(f".{kind}", in_opencv_order, options)[1].tobytes())


def data_uri(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
