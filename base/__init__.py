"""What every layer needs: errors, settings, text, atomic files, threads and the folder guard."""

from .errors import InputError, SpectrarigError, StorageError, install_advice, reword_arguments, some, suggest
from .files import FilePath, new_file, require_file, require_new, require_space, unused_name

__all__ = [
    "FilePath",
    "InputError",
    "SpectrarigError",
    "StorageError",
    "install_advice",
    "new_file",
    "require_file",
    "require_new",
    "require_space",
    "reword_arguments",
    "some",
    "suggest",
    "unused_name",
]
