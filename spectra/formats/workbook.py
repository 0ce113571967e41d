"""Excel workbooks, as sheets of cells."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from unicodedata import normalize

from ...base import FilePath, InputError, require_file
from ...base.text import MAX_FILE_BYTES, decode, quoted, read_bytes, read_text
from .delimited import join_cells, split_text
from .sheet import Sheet, check_size

_START_BYTES = 1 << 18
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_sheets(path: FilePath, *, head_only: bool = False) -> Iterator[Sheet]:
    """The one table of a text file, or each sheet of a workbook.

    With `head_only`, long text is cut after its first rows, which is enough to tell what table it is.
    """
    start = read_start(path)
    if is_workbook(start):
        yield from workbook_sheets(read_bytes(path), str(path))
    elif head_only and len(start) == _START_BYTES:
        # The cut may fall inside a quoted cell. This ending closes one, and is plain text anywhere else.
        yield split_text(decode(start, path).rpartition("\n")[0] + '\n…"\n', str(path))
    else:
        yield split_text(read_text(path), str(path))


def read_start(path: FilePath) -> bytes:
    """Enough of a file to tell its format. If it cannot be read, `read_bytes` will say why."""
    with suppress(OSError), require_file(path).open("rb") as file:
        return file.read(_START_BYTES)
    return b""


def is_workbook(content: bytes) -> bool:
    return content.startswith(_WORKBOOK_MAGIC)


def workbook_sheets(content: bytes, source: str) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(b"PK"):
            _check_unpacked_size(content, source)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            for name in workbook.sheet_names:
                table = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                rows = [join_cells([_as_text(cell) for cell in cells]) for cells in table]
                label = source if len(workbook.sheet_names) == 1 else f"{source}, sheet {quoted(name)}"
                sheet = Sheet(label, rows, list(range(1, len(rows) + 1)))
                yield sheet.take([index for index, row in enumerate(rows) if row.strip()])
    except InputError:
        raise
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:
        raise InputError(
            f"{source} is not a whole workbook ({error}). Save it again as .xlsx or CSV."
        ) from error


def _as_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else normalize("NFC", str(cell))


def _check_unpacked_size(content: bytes, source: str) -> None:
    """The library would allocate every cell up to the farthest one, however empty the rest."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > 2 * MAX_FILE_BYTES:
            raise InputError(f"{source} unpacks to over {2 * MAX_FILE_BYTES / 1e6:.0f} MB. Save it as CSV.")
        sheets = [name for name in archive.namelist() if re.match(r"xl/worksheets/[^/]+\.xml", name)]
        if not sheets:
            raise ValueError("it holds no Excel sheet")
        for xml in map(archive.read, sheets):
            rows = max(map(int, re.findall(rb'row r="(\d{1,9})"', xml)), default=0)
            letters = set(re.findall(rb'c r="([A-Z]{1,9})\d', xml))
            columns = max(
                (sum(26**i * (c - 64) for i, c in enumerate(name[::-1])) for name in letters), default=0
            )
            check_size(source, rows, rows * columns)
