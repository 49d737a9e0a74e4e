"""Tables out, in the format that the file's ending names."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from xlsxwriter import Workbook

from crisisflow.data.table import cell_text, is_missing
from crisisflow.errors import InputError, listed
from crisisflow.files import new_file

_EXCEL_EXACT = 10**15  # Excel keeps 15 digits of a number.
# Half an emoji, which JSON exports can hold, is written as its escape.
_TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}

Writer = Callable[[pd.DataFrame, Path], None]


def table_writer(path: Path, inputs: Iterable[Path] = ()) -> Callable[[pd.DataFrame], None]:
    """A function that writes a table to `path`. Ask for it first, to fail before any work."""
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None or path.is_dir():
        raise InputError(f"Cannot write {path}. Expected a file ending in: {listed(_WRITERS)}.")
    for source in inputs:
        if path.exists() and source.exists() and path.samefile(source):
            raise InputError(f"--out names the input, {source}. Choose another file.")

    def write(frame: pd.DataFrame) -> None:
        try:
            with new_file(path) as draft:
                writer(frame, draft)
        except (ValueError, pa.ArrowException) as error:
            raise InputError(f"{path} cannot hold these rows ({error}). Write a .csv.") from None

    return write


def _rows(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.tolist() for _, column in frame.items()), strict=True)


def _delimited(frame: pd.DataFrame, path: Path, separator: str) -> None:
    with path.open("w", **_TEXT) as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(frame.columns)
        writer.writerows(map(cell_text, row) for row in _rows(frame))


def _json_lines(frame: pd.DataFrame, path: Path) -> None:
    _check_names(frame)
    with path.open("w", **_TEXT) as file:
        for row in _rows(frame):
            cells = (None if is_missing(cell) else cell for cell in row)
            record = dict(zip(frame.columns, cells, strict=True))
            print(json.dumps(record, ensure_ascii=False, default=cell_text), file=file)


def _parquet(frame: pd.DataFrame, path: Path) -> None:
    _check_names(frame)
    columns = {}
    for name, column in frame.items():
        try:
            columns[name] = pa.array(column)
        except (pa.ArrowException, OverflowError):  # Cells of mixed types, as in a spreadsheet.
            columns[name] = pa.array([cell_text(cell) or None for cell in column], pa.string())
    pq.write_table(pa.table(columns), path)


def _check_names(frame: pd.DataFrame) -> None:
    if frame.columns.has_duplicates:
        raise ValueError("two columns have one name")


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
    ".parquet": _parquet,
    ".xlsx": _excel,
}
