"""Opening the files that people give us."""

import re
import unicodedata

from .errors import InputError
from .files import FilePath, require_file

MAX_FILE_BYTES = 200_000_000

# A few names among thousands of digits cannot tell code pages apart: with more of them, "Grün" turns Cyrillic.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]
_HEADER_CHARACTERS = 1000
_UNPRINTABLE = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def read_bytes(path: FilePath, limit_bytes: int = MAX_FILE_BYTES) -> bytes:
    path = require_file(path)
    try:
        if (size := path.stat().st_size) > limit_bytes:
            raise InputError(
                f"{path} is {size / 1e6:,.0f} MB, and the limit for such a file is "
                f"{limit_bytes / 1e6:,.0f} MB. Check that it is the right file, or split it."
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from error


def decode(content: bytes, source: FilePath) -> str:
    """Text in UTF-8, UTF-16 or Windows-1252, with "\\n" ending its lines."""
    from chardet import detect

    encoding = detect(content, include_encodings=_ENCODINGS, max_bytes=MAX_FILE_BYTES)["encoding"]
    text = unicodedata.normalize("NFC", content.decode(encoding or "utf-8", "replace"))
    del content  # A large table is not to be held three times.
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        # AvaSoft pads lines of its header with them. Anywhere else they stand where data was lost.
        text = (
            re.sub(r"(?m)^([^\0\n\t,;]*)\0{1,255}\n", r"\1\n", text[:_HEADER_CHARACTERS])
            + text[_HEADER_CHARACTERS:]
        )
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise error_at(
            source,
            line,
            "a NUL byte, so it is damaged or is not text. Check that it is the right file, or export it again.",
        )
    # No-break spaces come with text pasted from the web; Ctrl-Z ends the files of old instruments.
    return text.replace("\N{NO-BREAK SPACE}", " ").rstrip("\x1a")


def read_text(path: FilePath, limit_bytes: int = MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit_bytes), path)


def error_at(source: FilePath, line: int, problem: str) -> InputError:
    return InputError(f"{source}, line {line}: {problem}")


def quoted(text: str) -> str:
    """A user's text, short and harmless enough for a message."""
    return repr(text if len(text) <= 60 else text[:60] + "…")


def slug(name: str) -> str:
    """A user's name, as a part of a file's name."""
    return re.sub(r"\W", "_", name)[:40]


def printable(text: str) -> str:
    """Text that is safe to show or store.

    Control characters, which could command a terminal, and the bytes of a file name in another encoding become �.
    """
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)
