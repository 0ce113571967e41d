"""What stored files say about themselves: the base of every typed record, and those that files share."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Part of a file's JSON `details`. Immutable, and checked when it is read."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, ser_json_inf_nan="constants")

    @classmethod
    def from_format_1(cls, details: dict[str, Any]) -> dict[str, Any]:
        """The `details` of a format 1 model or result, as this record's fields. Override it where they differ."""
        return details


class Parent(Record):
    """A stored file that another was made from. `fingerprint` changes whenever its contents do."""

    kind: Literal["scan", "model", "result"]
    name: str
    fingerprint: str


class Sample(Record):
    """A painting or a panel."""

    name: str
    id: str = ""
    artist: str = ""
    date: str = ""
    batch: str = ""
    notes: str = ""


class Check(Record):
    """One line of a verdict. `finding` says in a sentence what `figure` means; `remedy`, what to do about it."""

    name: str
    status: Literal["pass", "warn", "fail", "undecided", "not measured"]
    figure: float | None = None
    limit: float | None = None
    unit: str = ""
    finding: str = ""
    remedy: str = ""
