"""Opening the files that people give us."""

from os import PathLike
from pathlib import Path
from typing import TypeAlias

from ..errors import InputError

FilePath: TypeAlias = str | PathLike[str]

MAX_FILE_BYTES = 200_000_000

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]


def read_bytes(path: FilePath, limit_bytes: int = MAX_FILE_BYTES) -> bytes:
    path = Path(path)
    try:
        if not path.is_file():
            raise InputError(
                f"{path} {'is not a file' if path.exists() else 'does not exist'}. Check the path."
            )
        if (size := path.stat().st_size) > limit_bytes:
            raise InputError(
                f"{path} is {size / 1e6:,.0f} MB, and the limit for such a file is {limit_bytes / 1e6:,.0f} MB. "
                "Check that it is the right file, or split it."
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from error


def read_text(path: FilePath, limit_bytes: int = MAX_FILE_BYTES) -> str:
    """A text file in any usual encoding, with "\\n" ending its lines."""
    from charset_normalizer import from_bytes

    text = from_bytes(read_bytes(path, limit_bytes), cp_isolation=_ENCODINGS, threshold=1).best()
    if text is None or "\0" in str(text):
        raise InputError(f"{path} is not a text file, or is damaged. Save it again as UTF-8 text.")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")
