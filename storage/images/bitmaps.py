"""PNG and BMP frames."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .frame import ImageFile
from .stack import SIMULATED_MARK, ImageStack

_LINEAR_GAMMA = b"gAMA" + struct.pack(">I", 100_000)


class Bitmap(ImageStack):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with path.open("rb") as file:
            start = file.read(4096)
        self._is_png = start.startswith(b"\x89PNG")
        if self._is_png:
            width, height, bits = struct.unpack_from(">IIB", start, 16)
            chunks = start.partition(b"IDAT")[0]
            self.is_simulated = SIMULATED_MARK.encode() in chunks
            if _LINEAR_GAMMA not in chunks and any(name in chunks for name in (b"gAMA", b"sRGB", b"iCCP")):
                self._note_gamma("a gamma or a colour profile")
        else:
            width, height = struct.unpack_from("<ii", start, 18)
            bits = 8
        self._check_size(width * abs(height))
        self.stored_dtype = np.dtype(np.uint16 if bits == 16 else np.uint8)
        self._counts: NDArray[Any] | None = None

    def close(self) -> None:
        self._counts = None

    def _read(self, index: int) -> ImageFile:
        if self._counts is None:
            self._counts = self._without_alpha(self._decode(self.path.read_bytes()))
        return ImageFile(self._counts)

    def _decode(self, content: bytes) -> NDArray[Any]:
        from imagecodecs import bmp_decode, png_decode

        if self._is_png:
            if b"IEND" not in content[-64:]:
                raise ValueError("its end is missing")
            return np.asarray(png_decode(content))
        if len(content) < struct.unpack_from("<I", content, 2)[0]:
            raise ValueError("its end is missing")
        return np.asarray(bmp_decode(content, asrgb=True))
