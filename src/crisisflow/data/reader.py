"""The one reader of users' files: CSV, TSV, JSON Lines, Parquet and Excel."""

import io
import json
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

import chardet
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from crisisflow.console import say
from crisisflow.data.delimited import Grid, delimited_rows, filled, find_header
from crisisflow.data.table import MissingColumnError, Table, cell_text, column_key
from crisisflow.errors import InputError, listed

LARGEST_FILE = 2 * 2**30


def read_table(path: Path, text_column: str) -> Table:
    """Read a file whole. `text_column` tells the header from any title above it."""
    if not path.is_file():
        found = "a folder" if path.is_dir() else "nothing"
        raise InputError(f"Expected a file at {path}, found {found}. Check the path.")
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(
            f"Cannot tell the format of {path} from its ending. Expected: {listed(_READERS)}."
        )
    _check_size(path, path.stat().st_size)
    table = reader(path, text_column) if path.stat().st_size else None
    if table is None or table.frame.empty:
        raise InputError(f"{path} holds no rows. Expected column names and at least one post.")
    return table


def _check_size(path: Path, size: int) -> None:
    if size > LARGEST_FILE:
        raise InputError(
            f"{path} holds {size / 2**30:.1f} GiB, and the limit is {LARGEST_FILE / 2**30:.0f} "
            "GiB. Cut it into smaller files."
        )


def _text(path: Path) -> str:
    data = path.read_bytes()
    # The two left out are made of plain ASCII, so "~{" in a post would be taken for one.
    found = chardet.detect(data, max_bytes=len(data), exclude_encodings=["hz-gb-2312", "utf-7"])
    encoding = found["encoding"] or "utf-8"
    if not encoding.lower().startswith(("utf", "ascii")):
        say(f"{path} is not valid UTF-8. Reading it as {encoding}.")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not readable text ({error}). Save it as UTF-8.") from None


def _delimited(path: Path, text_column: str) -> Table:
    return _from_grid(delimited_rows(_text(path), text_column, str(path)), text_column, str(path))


def _excel(path: Path, text_column: str) -> Table:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                _check_size(path, sum(entry.file_size for entry in archive.infolist()))
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
                for name in book.sheet_names
            }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a readable workbook ({error}). Save it again.") from None
    with_posts = [name for name, rows in sheets.items() if find_header(rows, text_column)[0]]
    if len(with_posts) > 1:
        raise InputError(
            f"{path} has a {text_column!r} column on several sheets: {listed(with_posts)}. "
            "Save the one that you mean as a file of its own."
        )
    rows = sheets[with_posts[0]] if with_posts else max(sheets.values(), key=len)
    return _from_grid([list(map(_excel_cell, row)) for row in rows], text_column, str(path))


def _excel_cell(cell: Any) -> Any:
    if isinstance(cell, float) and cell.is_integer():  # Excel has only floats: 7 arrives as 7.0.
        return int(cell)
    return None if cell == "" else cell


def _from_grid(rows: Grid, text_column: str, source: str) -> Table:
    named, width, start = find_header(rows, text_column)
    if not width:
        return Table(source, pd.DataFrame())
    if not named:  # For the message: pandas leaves the header's first cell blank.
        likely = next(row for row in rows if row and filled(row[1:]) + 1 >= width)
        raise MissingColumnError(source, text_column, [cell_text(cell) for cell in likely])
    header = [cell_text(cell) for cell in rows[start]]
    text_at = list(map(column_key, header)).index(column_key(text_column))
    skipped = Counter({"above the header": start})
    body = []
    for number, row in enumerate(rows[start + 1 :], start + 2):
        if len(row) != len(header):
            if filled(row[len(header) :]):
                raise InputError(
                    f"{source}, row {number}: expected {len(header)} cells, as in the header, "
                    f"found {len(row)}. Put quote marks around text that holds the separator."
                )
            row = [*row, *[""] * len(header)][: len(header)]
        if not cell_text(row[text_at]).strip() and not filled(row):
            skipped["empty row"] += 1
        elif row == header:
            skipped["repeated header"] += 1
        else:
            body.append(row)
    while not header[-1].strip() and not filled([row[len(header) - 1] for row in body]):
        header.pop()  # A separator at the end of each line.
    frame = pd.DataFrame([row[: len(header)] for row in body], columns=header, dtype=object)
    return Table(source, frame, +skipped)


def _json(path: Path, _: str) -> Table:
    text = _text(path)
    is_array = text.lstrip().startswith("[")
    records: list[Any] = []
    skipped = Counter[str]()
    for number, line in enumerate([text] if is_array else io.StringIO(text, newline=None), 1):
        if not line.strip():
            skipped["empty row"] += 1
            continue
        try:
            found = json.loads(line) if is_array else [json.loads(line)]
        except (ValueError, RecursionError):
            found = [None]
        if not all(isinstance(record, dict) for record in found):
            raise InputError(
                f"{path}, line {number}: expected one JSON object a line, or one array of objects; "
                f"found {line.strip()[:60]!r}. Mend the JSON that starts there."
            )
        records += found
    # As objects, or a column with a gap would turn long ids into floats.
    return Table(str(path), pd.DataFrame(records, dtype=object), skipped)


def _parquet(path: Path, _: str) -> Table:
    try:
        frame = pd.read_parquet(path, dtype_backend="pyarrow")
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is not readable Parquet ({error}). Export it again.") from None
    return Table(str(path), frame.reset_index(drop=not any(frame.index.names)))


_READERS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], _delimited),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], _json),
    **dict.fromkeys([".parquet", ".pq"], _parquet),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _excel),
}
