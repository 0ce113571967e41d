"""How rigs and plans name spectra: a file, or a table with the file and its scale."""

from os import PathLike
from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from ...base.settings import RelativePath, Settings
from ...spectra import Spectra, load_spectra
from ...spectra.formats import Kind, Scale
from ...storage.scan.readings import check_name

Name = Annotated[str, Field(min_length=1), AfterValidator(check_name)]


class SpectraSource(Settings):
    """`"paints.csv"`, or `{ file = "paints.csv", scale = "percent" }`."""

    file: RelativePath
    scale: Scale | None = None
    layout: str | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _from_text(cls, given: Any, check: Any) -> Any:
        return check({"file": given} if isinstance(given, str | PathLike) else given)

    def read(self, kind: Kind = "reflectance") -> Spectra:
        """A bare word that names no file is a built-in: `colorchecker`, or a CIE illuminant."""
        return load_spectra(self.file, kind, self.scale, self.layout)
