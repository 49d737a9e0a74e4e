"""`crisisflow predict`: every row of a file, with a model's answers beside it."""

from pathlib import Path

import pandas as pd

from crisisflow.console import say, tally
from crisisflow.data.reader import read_table
from crisisflow.data.writer import table_writer
from crisisflow.errors import InputError, listed
from crisisflow.models.registry import load_model


def predict_file(file: Path, model_folder: Path, text_column: str, out: Path) -> None:
    write = table_writer(out, inputs=[file])
    table = read_table(file, text_column)
    texts = {row: text for row, text in enumerate(table.texts(text_column)) if text.strip()}
    model = load_model(model_folder)
    if taken := [name for name in model.table(model.predict_targets([])) if name in table.frame]:
        raise InputError(f"{file} has columns that predict adds: {listed(taken)}. Rename them.")
    answers = model.table(model.predict_targets(texts.values())).set_axis(list(texts))
    write(pd.concat([table.frame, answers.reindex(table.frame.index)], axis=1))

    say(f"Wrote {len(table.frame):,} rows to {out}")
    if blank := len(table.frame) - len(texts):
        say(f"Rows with no text, and so no prediction: {blank:,}.")
    if table.skipped:
        say(f"Lines that are not rows: {tally(table.skipped)}.")
