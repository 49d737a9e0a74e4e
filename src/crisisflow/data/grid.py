"""From rows of cells to tables: the header, and the lines that are not rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import pandas as pd

from crisisflow.data.table import MissingColumnError, Table, cell_text, column_key
from crisisflow.errors import InputError

HEADER_WITHIN = 50

Row = Sequence[Any]
Grid = Callable[[], Iterator[Row]]
"""Each call reads the rows from the top."""


def filled(row: Row) -> int:
    return sum(bool(cell_text(cell).strip()) for cell in row)


def find_header(rows: Iterable[Row], column: str) -> tuple[bool, int, int]:
    """Whether a header names `column`, how wide the likeliest header is, and its row."""
    best, widest_above = (False, 0, 0), 0
    for index, row in enumerate(islice(rows, HEADER_WITHIN)):
        width = filled(row)
        keys = set(map(column_key, row))
        # Under a row as full as itself, a cell that says "text" is a value, and no header.
        under_title = widest_above < max(width, 2) or keys & {"id", "label"}
        named = bool(under_title) and column_key(column) in keys
        if (named, width) > best[:2]:
            best = (named, width, index)
        widest_above = max(widest_above, width)
    return best


def tables_of(
    grid: Grid, text_column: str, source: str, at_once: int | None = None
) -> Iterator[Table]:
    """At least one. All share one count of the skipped lines, which is whole after the last."""
    top = list(islice(grid(), HEADER_WITHIN))
    named, width, start = find_header(top, text_column)
    if not width:
        yield Table(source, pd.DataFrame())
        return
    if not named:  # For the message: pandas leaves the header's first cell blank.
        likely = next(row for row in top if row and filled(row[1:]) + 1 >= width)
        raise MissingColumnError(source, text_column, [cell_text(cell) for cell in likely])
    header = [cell_text(cell) for cell in top[start]]
    text_at = list(map(column_key, header)).index(column_key(text_column))

    def body(skipped: Counter[str]) -> Iterator[Row]:
        for number, row in enumerate(islice(grid(), start + 1, None), start + 2):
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
                yield row

    kept = _reach(header)
    if kept < len(header):  # A separator at the end of each line makes no column.
        kept += max((_reach(row[kept:]) for row in body(Counter())), default=0)
    skipped, before = +Counter({"above the header": start}), 0
    rows = body(skipped)
    while (part := list(islice(rows, at_once))) or not before:
        frame = pd.DataFrame(part, columns=header, dtype=object).iloc[:, :kept]
        yield Table(source, frame, skipped, before)
        before += len(part) or 1


def _reach(row: Row) -> int:
    """How many cells there are, up to the last that is filled."""
    return max((place for place, cell in enumerate(row, 1) if filled([cell])), default=0)
