"""The one reader of users' files: CSV, TSV, JSON Lines, Parquet and Excel."""

import io
import json
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import chardet
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from crisisflow.console import say
from crisisflow.data.delimited import Opener, delimited_rows
from crisisflow.data.grid import find_header, tables_of
from crisisflow.data.table import Table
from crisisflow.errors import InputError, listed

LARGEST_FILE = 2 * 2**30
LARGEST_IN_PARTS = 100 * 2**30
ROWS_AT_ONCE = 20_000
_DELIMITED = (".csv", ".tsv", ".tab", ".txt")
_BLOCK, _BLOCKS_OF_EVIDENCE = 2**20, 8


def read_table(path: Path, text_column: str) -> Table:
    """Read a file whole. `text_column` tells the header from any title above it."""
    (table,) = _read(path, text_column, None)
    return table


def read_parts(path: Path, text_column: str) -> Iterator[Table]:
    """CSV and TSV a part at a time, so that memory stays flat. Another format is one part."""
    return _read(path, text_column, ROWS_AT_ONCE if path.suffix.lower() in _DELIMITED else None)


def _read(path: Path, text_column: str, at_once: int | None) -> Iterator[Table]:
    if not path.is_file():
        found = "a folder" if path.is_dir() else "nothing"
        raise InputError(f"Expected a file at {path}, found {found}. Check the path.")
    ending, size = path.suffix.lower(), path.stat().st_size
    if ending not in (known := [*_DELIMITED, *_READERS]):
        raise InputError(
            f"Cannot tell the format of {path} from its ending. Expected: {listed(known)}."
        )
    _check_size(path, size, LARGEST_IN_PARTS if at_once else LARGEST_FILE)
    if ending in _DELIMITED:
        grid = delimited_rows(_opener(path), text_column, str(path))
        tables = tables_of(grid, text_column, str(path), at_once)
    else:
        tables = iter([_READERS[ending](path, text_column)] if size else [])
    first = next(tables, None)
    if first is None or first.frame.empty:
        raise InputError(f"{path} holds no rows. Expected column names and at least one post.")
    return chain([first], tables)


def _check_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{path} holds {size / 2**30:.1f} GiB, and the limit is {limit / 2**30:.0f} "
            "GiB. Cut it into smaller files."
        )


def _opener(path: Path) -> Opener:
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_BLOCK) + file.readline(_BLOCK), b"")
        telling = (block for block in blocks if not block.isascii() or b"\x1b" in block)
        data = next(blocks, b"") + b"".join(islice(telling, _BLOCKS_OF_EVIDENCE))
    # The two left out are made of plain ASCII, so "~{" in a post would be taken for one.
    found = chardet.detect(
        data, max_bytes=len(data) or 1, exclude_encodings=["hz-gb-2312", "utf-7"]
    )
    encoding = found["encoding"] or "utf-8"
    if not encoding.lower().startswith(("utf", "ascii")):
        say(f"{path} is not valid UTF-8. Reading it as {encoding}.")
    return partial(_opened, path, encoding)


@contextmanager
def _opened(path: Path, encoding: str, newline: str) -> Iterator[TextIO]:
    try:
        with path.open(encoding=encoding, newline=newline) as file:
            yield file
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 40, 0) : error.end + 10]
        raise InputError(
            f"{path} is not readable text (not {encoding}, at {near!r}). Save it as UTF-8."
        ) from None


def _excel(path: Path, text_column: str) -> Table:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                _check_size(
                    path, sum(entry.file_size for entry in archive.infolist()), LARGEST_FILE
                )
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
    return next(
        tables_of(lambda: ([*map(_excel_cell, row)] for row in rows), text_column, str(path))
    )


def _excel_cell(cell: Any) -> Any:
    if isinstance(cell, float) and cell.is_integer():  # Excel has only floats: 7 arrives as 7.0.
        return int(cell)
    return None if cell == "" else cell


def _json(path: Path, _: str) -> Table:
    with _opener(path)("") as file:
        text = file.read()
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
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], _json),
    **dict.fromkeys([".parquet", ".pq"], _parquet),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _excel),
}
