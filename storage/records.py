"""What stored files say about themselves: the base of every typed record, and those that files share."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Part of a file's JSON `details`. Immutable, and checked when it is read."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, ser_json_inf_nan="constants")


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
