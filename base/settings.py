"""Checking TOML settings with pydantic, in messages that name the key and the remedy."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator

from .errors import InputError, suggest
from .files import FilePath
from .folder_guard import permitted
from .toml import read_toml


class Settings(BaseModel):
    """Immutable, and strict about keys: a misspelt one must never silently become the default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        folded = {str(key).lower(): value for key, value in given.items()}
        if len(folded) < len(given):
            raise ValueError("a key appears twice, in different letter case. Remove one.")
        unknown = min(folded.keys() - cls.model_fields.keys(), default=None)
        if unknown is not None and cls.model_config["extra"] == "forbid":
            raise ValueError(f"unknown key '{unknown}'. {suggest(unknown, cls.model_fields)}")
        return folded


def _beside_settings(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return permitted(folder / path.expanduser())


RelativePath = Annotated[Path, AfterValidator(_beside_settings)]
"""A path that counts from the folder of the file that names it."""

Model = TypeVar("Model", bound=BaseModel)


def check_settings(values: Mapping[str, Any], model: type[Model], path: Path, table: str = "") -> Model:
    """`values` came from `table` of the file at `path`. All their faults are reported at once."""
    try:
        return model.model_validate(values, context={"folder": path.parent})
    except ValidationError as error:
        raise InputError("\n".join(f"{path}: {fault}" for fault in _faults(error, table))) from None


def load_settings(path: FilePath, model: type[Model]) -> Model:
    return check_settings(read_toml(path), model, Path(path))


def _faults(error: ValidationError, table: str) -> Iterator[str]:
    for fault in error.errors():
        parts = [f" #{part + 1}" if isinstance(part, int) else f".{part}" for part in fault["loc"]]
        where = (table + "".join(parts)).lstrip(".")
        if fault["type"] == "missing":
            yield f"'{where}' is missing. Add it."
        elif fault["type"] == "value_error":
            yield f"{f'in {where}, ' if where else ''}{fault['ctx']['error']}"
        else:
            yield f"{where} = {fault['input']!r:.60} cannot be used. {fault['msg']}."
