"""A workbook's sheet, as the text that saving it as CSV would give."""

import io
import zipfile
from contextlib import suppress
from pathlib import Path

import fastexcel
import polars as pl

from alarmbench.formats.text import read_bytes
from alarmbench.model import limits
from alarmbench.model.errors import refusal

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
_MOST_BYTES = 200_000_000  # unpacked


def sheet_texts(path: Path) -> dict[str, str]:
    """Return each sheet that has cells. Empty rows stay, so that a line's number is its row's."""
    content = read_bytes(path, _MOST_BYTES)
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.enforce(str(path), unpacked, _MOST_BYTES, "bytes once unpacked", "Save the sheet as CSV")
    try:
        workbook = fastexcel.read_excel(content)
        sheets = {
            name: pl.DataFrame(workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string"))
            for name in workbook.sheet_names
        }
    except fastexcel.FastExcelError as error:
        cause = f"not a readable workbook ({str(error).splitlines()[0]})"
        raise refusal(str(path), cause, "Save it again without a password, or as CSV") from error
    return {name: sheet.write_csv(include_header=False) for name, sheet in sheets.items() if sheet.height}
