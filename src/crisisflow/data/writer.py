"""Tables out, in the format that the file's ending names."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from xlsxwriter import Workbook

from crisisflow.data.table import cell_text
from crisisflow.errors import InputError, listed
from crisisflow.files import new_file

_EXCEL_EXACT = 10**15  # Excel keeps 15 digits of a number.

Writer = Callable[[pd.DataFrame, Path], None]


def table_writer(path: Path) -> Callable[[pd.DataFrame], None]:
    """A function that writes a table to `path`. Ask for it first, to fail before any work."""
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None or path.is_dir():
        raise InputError(f"Cannot write {path}. Expected a file ending in: {listed(_WRITERS)}.")

    def write(frame: pd.DataFrame) -> None:
        try:
            with new_file(path) as draft:
                writer(frame, draft)
        except (ValueError, OverflowError, pa.ArrowException) as error:
            raise InputError(f"{path} cannot hold these rows ({error}). Write a .csv.") from None

    return write


def _delimited(frame: pd.DataFrame, path: Path, separator: str) -> None:
    # With CRLF line ends, as in RFC 4180, a bare carriage return inside a post is quoted too.
    frame.to_csv(path, sep=separator, index=False, lineterminator="\r\n", errors="backslashreplace")


def _rows(frame: pd.DataFrame) -> Any:
    return frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)


def _json_lines(frame: pd.DataFrame, path: Path) -> None:
    if frame.columns.has_duplicates:
        raise ValueError("two columns have one name")
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        for row in _rows(frame):
            record = dict(zip(frame.columns, row, strict=True))
            print(json.dumps(record, ensure_ascii=False, default=_plain), file=file)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else cell_text(value)


def _excel(frame: pd.DataFrame, path: Path) -> None:
    with Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([frame.columns, *_rows(frame)]):
            for column, cell in enumerate(cells):
                if isinstance(cell, int | float) and abs(cell) < _EXCEL_EXACT:
                    failed = sheet.write(row, column, cell)
                else:  # Never `write`, which takes a post that starts with "=" for a formula.
                    failed = cell_text(cell) and sheet.write_string(row, column, cell_text(cell))
                if failed:
                    raise ValueError("a sheet takes 1,048,576 rows and 32,767 characters a cell")


_WRITERS: dict[str, Writer] = {
    ".csv": partial(_delimited, separator=","),
    ".tsv": partial(_delimited, separator="\t"),
    ".jsonl": _json_lines,
    ".parquet": lambda frame, path: frame.to_parquet(path, index=False),
    ".xlsx": _excel,
}
