"""Tables out, in the format that the file's ending names."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from crisisflow.data.table import cell_text, is_missing
from crisisflow.errors import InputError, listed
from crisisflow.files import new_file

_EXCEL_EXACT = 10**15  # Excel keeps 15 digits of a number.
# Half an emoji, which JSON exports can hold, is written as its escape.
_TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace"}

Frames = Iterable[pd.DataFrame]
Writer = Callable[[list[Any], Frames, Path], None]


def table_writer(
    path: Path, inputs: Iterable[Path] = ()
) -> Callable[[pd.DataFrame | Frames], None]:
    """A function that writes a table, or its parts, to `path`.

    Ask for it first, to fail before any work.
    """
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None or path.is_dir():
        raise InputError(f"Cannot write {path}. Expected a file ending in: {listed(_WRITERS)}.")
    for source in inputs:
        if path.exists() and source.exists() and path.samefile(source):
            raise InputError(f"--out names the input, {source}. Choose another file.")

    def write(table: pd.DataFrame | Frames) -> None:
        parts = iter([table] if isinstance(table, pd.DataFrame) else table)
        first = next(parts)
        try:
            with new_file(path) as draft:
                writer(list(first.columns), chain([first], parts), draft)
        except InputError:  # From whatever makes the parts.
            raise
        except (ValueError, pa.ArrowException) as error:
            raise InputError(f"{path} cannot hold these rows ({error}). Write a .csv.") from None

    return write


def _rows(frames: Frames) -> Iterator[tuple[Any, ...]]:
    for frame in frames:
        yield from zip(*(column.tolist() for _, column in frame.items()), strict=True)


def _delimited(names: list[Any], frames: Frames, path: Path, separator: str) -> None:
    # Arrow's own writer quotes every cell, and Python's formats them one at a time.
    with path.open("wb") as file:
        for frame in chain([pd.DataFrame([names], dtype=object)], frames):
            cells = [_cells(column, separator) for _, column in frame.items()]
            lines = _joined(*cells, between=separator)
            lines = pc.if_else(pc.equal(lines, ""), _string('""'), lines)  # Not an empty line.
            whole = pa.LargeListArray.from_arrays([0, len(lines)], _joined(lines, _string("\r\n")))
            file.write(pc.binary_join(whole, _string(""))[0].as_buffer())


def _cells(column: pd.Series, separator: str) -> Any:
    if column.dtype == float:
        return pa.array(column).cast(pa.large_string()).fill_null("")
    try:
        cells = pa.array(column.to_numpy(object), pa.large_string(), from_pandas=True).fill_null("")
    except (pa.ArrowException, UnicodeEncodeError):
        cells = pa.array([cell_text(c).encode(**_TEXT) for c in column.tolist()], pa.large_string())
    quoted = _joined(_string('"'), pc.replace_substring(cells, '"', '""'), _string('"'))
    return pc.if_else(pc.match_substring_regex(cells, f'["{separator}\r\n]'), quoted, cells)


def _string(text: str) -> Any:
    return pa.scalar(text, pa.large_string())


def _joined(*parts: Any, between: str = "") -> Any:
    return pc.binary_join_element_wise(*parts, _string(between))


def _json_lines(names: list[Any], frames: Frames, path: Path) -> None:
    _check_names(names)
    with path.open("w", newline="", **_TEXT) as file:
        for row in _rows(frames):
            cells = (None if is_missing(cell) else cell for cell in row)
            record = dict(zip(names, cells, strict=True))
            print(json.dumps(record, ensure_ascii=False, default=cell_text), file=file)


def _parquet(names: list[Any], frames: Frames, path: Path) -> None:
    _check_names(names)
    tables = (pa.table({name: _typed(frame[name]) for name in names}) for frame in frames)
    first = next(tables)
    with pq.ParquetWriter(path, first.schema) as file:
        for table in chain([first], tables):
            file.write_table(table)


def _typed(column: pd.Series) -> Any:
    try:
        return pa.array(column)
    except (pa.ArrowException, OverflowError):  # Cells of mixed types, as in a spreadsheet.
        return pa.array([cell_text(cell) or None for cell in column], pa.string())


def _check_names(names: list[Any]) -> None:
    if len(set(names)) < len(names):
        raise ValueError("two columns have one name")


def _excel(names: list[Any], frames: Frames, path: Path) -> None:
    from xlsxwriter import Workbook

    with Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate(chain([names], _rows(frames))):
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
