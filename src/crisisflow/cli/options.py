"""The arguments and options that commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

File = Annotated[Path, Argument(help="A CSV, TSV, JSON Lines, Parquet or Excel file.")]
TextColumn = Annotated[str, Option(help="The column that holds the posts.")]
LabelColumns = Annotated[
    list[str] | None, Option(help="Repeat it for several targets.", show_default="label")
]
LabelSeparator = Annotated[
    str | None, Option(help="Between the labels in a cell, where a post can have several.")
]
AsJson = Annotated[bool, Option("--json", help="Print every number, as JSON.")]
NewFolder = Annotated[Path, Option(help="The folder to write.")]


def target_settings(
    columns: list[str] | None, separator: str | None, positive: str | None = None
) -> list[dict[str, Any]]:
    names = dict.fromkeys(columns or ["label"])
    first, *rest = ({"name": name, "separator": separator} for name in names)
    return [first | {"positive": positive}, *rest]
