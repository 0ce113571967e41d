"""Rig, plan and tolerance files."""

import re
import tomllib
from typing import Any

from ..errors import InputError
from .text import FilePath, read_text

_MAX_BYTES = 1_000_000
_HINTS = {
    r'"[^"]*\\': "In double quotes a backslash is an escape. Write the path in single quotes, or with /.",
    r"=\s*[-+]?\d+,\d+\s*(#|$)": "Write decimals with a point (0.5), and thousands without a separator.",
    r"[“”„‘’]": 'Replace the curly quotes with straight ones (").',
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    r"^[^=#\[]+:": "Write key = value, with an equals sign.",
    r"=\s*[-+]?\.\d": "Put a zero before the point (0.5).",
    r"=\s*[-+]?[\d.]+\s*[^\W\d]|=\s*[^\W\d]": 'Put text in quotes ("text"), and write numbers without a unit.',
}


def read_toml(path: FilePath) -> dict[str, Any]:
    # Text pasted from a web page or a word processor brings no-break spaces.
    text = read_text(path, _MAX_BYTES).replace("\N{NO-BREAK SPACE}", " ")
    try:
        settings = tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path} nests its brackets too deeply. Check that it is the right file.") from None
    except ValueError as error:
        lines = text.rstrip().split("\n")
        cause, _, where = str(error).partition(" (at ")
        number = min(int(found[0]) if (found := re.search(r"\d+", where)) else len(lines), len(lines))
        line = lines[number - 1].strip()[:200]
        hints = (hint for pattern, hint in _HINTS.items() if re.search(pattern, line))
        raise InputError(
            f"{path}, line {number}: {cause} in `{line}`. {next(hints, 'Correct that line; the file is TOML.')}"
        ) from None
    _refuse_escaped_paths(settings, path)
    return settings


def _refuse_escaped_paths(value: object, path: FilePath, key: str = "") -> None:
    """ "data\\filters.csv" is valid TOML, but holds a form feed where the user meant a folder."""
    if isinstance(value, dict):
        for name, item in value.items():
            _refuse_escaped_paths(item, path, name)
    elif isinstance(value, list):
        for item in value:
            _refuse_escaped_paths(item, path, key)
    elif isinstance(value, str) and re.search(r"[\b\f]|[\t\n\r]\S*\.\w{2,4}$", value[-300:]):
        raise InputError(
            f"{path}: {key} = {value!r} holds a control character. {next(iter(_HINTS.values()))}"
        )
