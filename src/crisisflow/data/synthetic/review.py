"""The sheet on which people vote on synthetic posts."""

from collections import Counter
from pathlib import Path

import pandas as pd

from crisisflow.data.labels import NO, YES, is_blank, label_key
from crisisflow.data.posts import Target
from crisisflow.data.reader import read_table
from crisisflow.data.table import Table, column_key
from crisisflow.data.writer import table_writer
from crisisflow.errors import InputError, listed, unknown

SHEET = "review.xlsx"
_REVIEWERS = 3


def write_sheet(posts: pd.DataFrame, folder: Path) -> None:
    """In Excel's format, where a post that starts with "=" stays text."""
    votes = {f"reviewer_{number}": "" for number in range(1, _REVIEWERS + 1)}
    table_writer(folder / SHEET)(posts[["label", "text"]].assign(**votes))


def accepted(path: Path, target: Target) -> tuple[pd.DataFrame, Counter[str]]:
    """The `label` and `text` of each post that more than half of all the reviewers said yes to."""
    table = read_table(path, "text")
    votes = _votes(table)
    own = {label_key(label): label for label in target.labels}
    labels = table.strings("label")
    for label in labels:
        if label_key(label) not in own:
            raise unknown("label", label, target.labels, str(path))
    kept, refused = (votes.isin(side).sum(axis=1) * 2 for side in (YES, NO))
    kept, refused = kept > votes.shape[1], refused >= votes.shape[1]
    posts = {"label": [own[label_key(label)] for label in labels], "text": table.texts("text")}
    left_out = {"voted down": int(refused.sum()), "too few votes": int((~kept & ~refused).sum())}
    return pd.DataFrame(posts)[kept], table.skipped + Counter(left_out)


def _votes(table: Table) -> pd.DataFrame:
    """Of the reviewers who have voted at all."""
    names = [name for name in table.frame if column_key(name).startswith("reviewer")]
    votes = {name: [label_key(cell) for cell in table.cells(name)] for name in names}
    for name, marks in votes.items():
        if strange := {mark for mark in marks if not is_blank(mark)} - (YES - {"x"}) - NO:
            raise InputError(
                f"{table.name}: expected yes or no in {name!r}, found {listed(sorted(strange), 5)}."
            )
    voted = {name: marks for name, marks in votes.items() if not all(map(is_blank, marks))}
    if not voted:
        raise InputError(
            f"{table.name} holds no votes. Write yes or no in columns named reviewer_1, reviewer_2 "
            "and so on."
        )
    return pd.DataFrame(voted)
