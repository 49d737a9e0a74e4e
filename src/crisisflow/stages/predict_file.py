"""`crisisflow predict`: every row of a file, with a model's answers beside it."""

from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import crisisflow
from crisisflow.console import say, tally
from crisisflow.data.reader import read_parts
from crisisflow.data.table import Table
from crisisflow.data.writer import table_writer
from crisisflow.errors import InputError, listed
from crisisflow.models.contract import Model


def predict_file(file: Path, model_name: str, text_column: str, out: Path) -> None:
    write = table_writer(out, inputs=[file])
    parts = read_parts(file, text_column)
    model, counts = crisisflow.load(model_name), Counter[str]()
    first = next(parts)
    check_columns_are_free(first, model)

    def answered(table: Table) -> pd.DataFrame:
        texts = texts_by_row(table, text_column)
        counts.update(rows=len(table.frame), answered=len(texts))
        return with_answers(table, answers_by_row(model, texts))

    write(map(answered, chain([first], parts)))
    say_written(counts["rows"], counts["answered"], first.skipped, str(out))


def texts_by_row(table: Table, text_column: str) -> pd.Series:
    """Of those rows that have one."""
    texts = table.texts(text_column)
    return pd.Series(texts, dtype=object)[np.fromiter(map(str.strip, texts), bool)]


def answers_by_row(model: Model[Any], texts: pd.Series) -> pd.DataFrame:
    return model.table(model.predict_targets(texts)).set_axis(texts.index)


def check_columns_are_free(table: Table, model: Model[Any]) -> None:
    if taken := [name for name in model.table(model.predict_targets([])) if name in table.frame]:
        raise InputError(
            f"{table.name} has columns that predict adds: {listed(taken)}. Rename them."
        )


def with_answers(table: Table, answers: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table.frame, answers.reindex(table.frame.index)], axis=1)


def say_written(rows: int, answered: int, skipped: Counter[str], place: str) -> None:
    say(f"Wrote {rows:,} rows to {place}")
    if blank := rows - answered:
        say(f"Rows with no text, and so no prediction: {blank:,}.")
    if skipped:
        say(f"Lines that are not rows: {tally(skipped)}.")
