"""Rows of CSV and TSV text, and the header among the first rows of any grid."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

from crisisflow.data.table import cell_text, column_key
from crisisflow.errors import InputError

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_HEADER_WITHIN = 50
_HEAD_CHARACTERS = 200_000
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')

Grid = Sequence[Sequence[Any]]


def filled(row: Sequence[Any]) -> int:
    return sum(bool(cell_text(cell).strip()) for cell in row)


def find_header(rows: Grid, column: str) -> tuple[bool, int, int]:
    """Whether a header names `column`, how wide the likeliest header is, and its row."""
    best, widest_above = (False, 0, 0), 0
    for index, row in enumerate(rows[:_HEADER_WITHIN]):
        width = filled(row)
        keys = set(map(column_key, row))
        # Under a row as full as itself, a cell that says "text" is a value, and no header.
        under_title = widest_above < max(width, 2) or keys & {"id", "label"}
        named = bool(under_title) and column_key(column) in keys
        if (named, width) > best[:2]:
            best = (named, width, index)
        widest_above = max(widest_above, width)
    return best


def delimited_rows(text: str, column: str, source: str) -> Grid:
    """Split with the separator under which a header names `column`."""
    csv.field_size_limit(2**31 - 1)
    head = text[:_HEAD_CHARACTERS]
    headers = {
        separator: find_header(list(islice(_reader(head, separator), _HEADER_WITHIN)), column)
        for separator in _SEPARATORS
    }
    separator = max(headers, key=lambda separator: headers[separator][:2])
    if separator == "\t" and (rows := _one_row_a_line(text, headers["\t"][2])):
        return rows
    if headers[separator][:2] == (True, 1) and all(named for named, *_ in headers.values()):
        separator = _NO_SEPARATOR  # A lone column, whose posts may hold bare commas.

    rows = []
    reader = _reader(text, separator, strict=True)
    line = 1
    try:
        for row in reader:
            if separator == "\t" and reader.line_num > line and _holds_rows(row):
                raise csv.Error
            rows.append(row)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{source}, line {line}: a quoted cell does not end where it should. Double each "
            'quote mark inside a quoted cell (""), or save the file again from a spreadsheet.'
        ) from None
    return rows


def _holds_rows(row: list[str]) -> bool:
    """Whether a cell runs from one stray quote to another, over the tabs of a whole row."""
    return any("\n" in cell and cell.count("\t") >= len(row) - 1 for cell in row)


def _reader(text: str, separator: str, strict: bool = False) -> Any:
    # A space after the separator is kept, unless it would hide an opening quote.
    spaced = f'{separator} "' in text[:_HEAD_CHARACTERS] and f'{separator}"' not in text
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, strict=strict, skipinitialspace=spaced)


def _one_row_a_line(text: str, header: int) -> list[list[str]]:
    """TSV is often written with no quoting, and a stray quote must not swallow the next rows."""
    rows = [line.removesuffix("\r").split("\t") for line in text.removesuffix("\n").split("\n")]
    widths = {len(row) for row in rows[header:] if row != [""]}
    if len(widths) != 1 or len(rows) == 1:
        return []
    return [
        [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in row]
        for row in rows
    ]
