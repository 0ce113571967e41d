"""Opening the files that people give us."""

import unicodedata
from pathlib import Path

from .errors import InputError
from .files import FilePath

MAX_FILE_BYTES = 200_000_000

# A few names among thousands of digits cannot tell code pages apart: with more of them, "Grün" turns
# Cyrillic. Latin-1 takes any byte, so the numbers under a header in another script still read.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252", "latin_1"]


def read_bytes(path: FilePath, limit_bytes: int = MAX_FILE_BYTES) -> bytes:
    path = Path(path)
    try:
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}. Check the path.")
        if (size := path.stat().st_size) > limit_bytes:
            raise InputError(
                f"{path} is {size / 1e6:,.0f} MB, and the limit for such a file is "
                f"{limit_bytes / 1e6:,.0f} MB. Check that it is the right file, or split it."
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from error


def decode(content: bytes, source: FilePath) -> str:
    """Text in any usual encoding, with "\\n" ending its lines."""
    from charset_normalizer import from_bytes

    match = from_bytes(content, cp_isolation=_ENCODINGS, threshold=10).best()
    if match is None:
        raise InputError(f"{source} is not text in a known encoding. Save it again as UTF-8.")
    text = unicodedata.normalize("NFC", str(match)).replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise error_at(source, line, "a NUL byte, so the file is damaged or is not text. Export it again.")
    # No-break spaces come with text pasted from the web; Ctrl-Z ends the files of old instruments.
    return text.replace("\N{NO-BREAK SPACE}", " ").rstrip("\x1a")


def read_text(path: FilePath, limit_bytes: int = MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit_bytes), path)


def error_at(source: FilePath, line: int, problem: str) -> InputError:
    return InputError(f"{source}, line {line}: {problem}")


def quoted(text: str) -> str:
    """A user's text, short and harmless enough for a message."""
    return repr(text if len(text) <= 60 else text[:60] + "…")
