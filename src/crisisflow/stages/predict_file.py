"""`crisisflow predict`: every row of a file, with a model's answers beside it."""

from pathlib import Path
from typing import Any

import pandas as pd

import crisisflow
from crisisflow.console import say, tally
from crisisflow.data.reader import read_table
from crisisflow.data.table import Table
from crisisflow.data.writer import table_writer
from crisisflow.errors import InputError, listed
from crisisflow.models.contract import Model


def predict_file(file: Path, model_name: str, text_column: str, out: Path) -> None:
    write = table_writer(out, inputs=[file])
    table = read_table(file, text_column)
    texts = texts_by_row(table, text_column)
    model = crisisflow.load(model_name)
    check_columns_are_free(table, model)
    write(with_answers(table, answers_by_row(model, texts)))
    say_written(table, len(texts), str(out))


def texts_by_row(table: Table, text_column: str) -> pd.Series:
    """Of those rows that have one."""
    texts = {row: text for row, text in enumerate(table.texts(text_column)) if text.strip()}
    return pd.Series(texts, dtype=object)


def answers_by_row(model: Model[Any], texts: pd.Series) -> pd.DataFrame:
    return model.table(model.predict_targets(texts)).set_axis(texts.index)


def check_columns_are_free(table: Table, model: Model[Any]) -> None:
    if taken := [name for name in model.table(model.predict_targets([])) if name in table.frame]:
        raise InputError(
            f"{table.name} has columns that predict adds: {listed(taken)}. Rename them."
        )


def with_answers(table: Table, answers: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table.frame, answers.reindex(table.frame.index)], axis=1)


def say_written(table: Table, answered: int, place: str) -> None:
    say(f"Wrote {len(table.frame):,} rows to {place}")
    if blank := len(table.frame) - answered:
        say(f"Rows with no text, and so no prediction: {blank:,}.")
    if table.skipped:
        say(f"Lines that are not rows: {tally(table.skipped)}.")
