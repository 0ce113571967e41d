"""What stored files say about themselves: the base of every typed record, and those that files share."""

from typing import Any, Literal, Self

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


class ScanIdentity(Record):
    """A scan keeps its `id` for life; its `fingerprint` changes with every reading added."""

    name: str
    id: str
    fingerprint: str


class Sample(Record):
    """A painting or a panel. `id` is an accession number or code; `batch`, a lot; `standard`, that lot's master."""

    name: str
    id: str = ""
    artist: str = ""
    date: str = ""
    batch: str = ""
    standard: str = ""
    notes: str = ""


class Caption(Record):
    """What every result of a picture may say of its subject, under the keys of these names."""

    object: Sample
    operator: str = ""
    started: str = ""
    pixels_per_inch: float | None = None

    @classmethod
    def from_details(cls, details: dict[str, Any], default_name: str) -> Self:
        given = {key: details[key] for key in cls.model_fields if details.get(key)}
        described = {
            key: value for key, value in given.get("object", {}).items() if key in Sample.model_fields
        }
        return cls.model_validate(given | {"object": {"name": default_name} | described})


class Check(Record):
    """One line of a verdict. `finding` says in a sentence what `figure` means; `remedy`, what to do about it."""

    name: str
    status: Literal["pass", "warn", "fail", "undecided", "not measured"]
    figure: float | None = None
    limit: float | None = None
    unit: str = ""
    finding: str = ""
    remedy: str = ""
