"""An argument that cannot apply to the files given is an error, and is never ignored."""

from ...base import InputError


def refuse_unused(content: str, **arguments: object) -> None:
    """`content` says what the files hold, such as "frames"."""
    for name, value in arguments.items():
        if value is not None:
            raise InputError(f"`{name}=` does not apply to {content}. Leave it out.")
