"""Rig, plan and tolerance files."""

import re
import tomllib
from pathlib import Path
from typing import Any

from .errors import InputError
from .files import FilePath
from .text import error_at, read_text

_MAX_BYTES = 1_000_000
_BACKSLASH = "In double quotes a backslash is an escape. Write the path in single quotes, or with /."
_HINTS = {
    r'"[^"]*\\': _BACKSLASH,
    r"=\s*[-+]?\d+,\d+\s*(#|$)": "Write decimals with a point (0.5), and thousands without a separator.",
    r"[“”„‘’]": 'Replace the curly quotes with straight ones (").',
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    r"^[^=#\[]+:": "Write key = value, with an equals sign.",
    r"=\s*[-+]?\.\d": "Put a zero before the point (0.5).",
    r"=\s*[-+]?[\d.]*\s*[^\W\d]": 'Put text in quotes ("text"), and write numbers without a unit.',
    r"": "Correct that line; the file is TOML.",
}


def read_toml(path: FilePath) -> dict[str, Any]:
    text = read_text(path, _MAX_BYTES)
    try:
        settings = tomllib.loads(text)
        _refuse_escaped_paths(settings, path)
    except RecursionError:
        raise InputError(f"{path} is nested too deeply. Check that it is the right file.") from None
    except InputError:
        raise
    except ValueError as error:
        lines = text.rstrip().split("\n")
        cause, _, where = str(error).partition(" (at ")
        number = min(int(match[0]) if (match := re.search(r"\d+", where)) else len(lines), len(lines))
        line = lines[number - 1].strip()[:200]
        if Path(path).suffix.lower() != ".toml" and number == 1:
            raise InputError(
                f"{path} is not a TOML file, as rigs, plans and limits are. Give the right one."
            ) from None
        hint = next(hint for pattern, hint in _HINTS.items() if re.search(pattern, line))
        raise error_at(path, number, f"{cause} in `{line}`. {hint}") from None
    return settings


def _refuse_escaped_paths(value: object, path: FilePath, key: str = "") -> None:
    r"""A path such as "data\filters.csv" is valid TOML, but holds a form feed where a folder was meant."""
    if isinstance(value, dict):
        for name, item in value.items():
            _refuse_escaped_paths(item, path, name)
    elif isinstance(value, list):
        for item in value:
            _refuse_escaped_paths(item, path, key)
    elif isinstance(value, str) and re.search(r"[\b\f]|\S[\t\n\r]\S*\.[a-zA-Z]\w{1,3}$", value[-300:]):
        raise InputError(f"{path}: {key} = {value!r} holds a control character. {_BACKSLASH}")
