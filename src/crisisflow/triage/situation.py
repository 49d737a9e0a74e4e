"""All that a situation report shows, in a form that the live page can correct and send back."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from crisisflow.console import tally
from crisisflow.data.posts import LABEL_SEPARATOR, Target
from crisisflow.errors import InputError
from crisisflow.models.batches import Array
from crisisflow.models.contract import Model
from crisisflow.triage.queue import Queue
from crisisflow.triage.timeline import Timeline, find_times, timeline_of
from crisisflow.triage.verdicts import ByTarget, is_sought, label_columns, urgency

Count = Annotated[int, Field(ge=0, le=10**12)]
TIME = "%Y-%m-%d %H:%M"


class Row(BaseModel):
    text: str
    labels: dict[str, list[str]]
    """By target. One that is not asked is absent."""
    urgency: float = Field(0, ge=0, le=1)
    count: Count = 1
    id: str = ""
    time: str = ""
    corrected: bool = False


class Situation(BaseModel):
    name: str
    rows: list[Row]
    unlisted: Count = 0
    """Rows past the reading budget."""
    unlisted_posts: Count = 0
    unlisted_labels: dict[str, dict[str, Count]] = {}
    timeline: Timeline | None = None
    notes: list[str] = []


def rows_of(model: Model[Any], by_target: ByTarget, **columns: Sequence[Any]) -> list[Row]:
    """`columns` are other fields of a row, `text` among them."""
    labels = label_columns(model, by_target)
    return [
        Row(
            labels={
                target.name: _listed(target, labels[target.name][at])
                for target in model.targets
                if labels[target.name][at] is not None
            },
            urgency=round(float(score), 6),
            **{name: cells[at] for name, cells in columns.items()},
        )
        for at, score in enumerate(urgency(model, by_target))
    ]


def _listed(target: Target, cell: str) -> list[str]:
    return [cell] if target.exclusive else [label for label in cell.split(LABEL_SEPARATOR) if label]


def situation_of(
    queue: Queue,
    model: Model[Any],
    name: str,
    budget: int,
    time_column: str | None = None,
    day_first: bool | None = None,
) -> Situation:
    table, shown, notes = queue.table, queue.rows[:budget], []
    if blank := len(table.frame) - len(queue.texts):
        notes.append(f"Rows with no text: {blank:,}.")
    if table.skipped:
        notes.append(f"Lines that are not rows: {tally(table.skipped)}.")
    try:
        times = find_times(table, time_column, day_first)
    except InputError as error:
        if time_column:
            raise
        times = None
        notes.append(f"No timeline. {str(error).replace(table.name, name)}")

    labels = label_columns(model, queue.by_target)
    columns = {"text": queue.texts[shown].tolist(), "count": queue.counts[:budget].tolist()}
    if (ids := table.ids()) is not None:
        columns["id"] = [ids[row] for row in shown]
    timeline = None
    if times is not None:
        times = times[queue.texts.index]
        earliest = times.groupby(queue.places).min()[:budget]
        columns["time"] = earliest.dt.strftime(TIME).fillna("").tolist()
        timeline = timeline_of(times, is_sought(model, labels)[queue.places])
    return Situation(
        name=name,
        rows=rows_of(model, {n: p[:budget] for n, p in queue.by_target.items()}, **columns),
        unlisted=len(queue.rows) - len(shown),
        unlisted_posts=queue.counts[budget:].sum(),
        unlisted_labels={t.name: _counted(t, labels[t.name][budget:]) for t in model.targets},
        timeline=timeline,
        notes=notes,
    )


def _counted(target: Target, cells: Array) -> Counter[str]:
    counts = Counter[str]()
    for cell, count in pd.Series(cells).value_counts().items():
        counts.update(dict.fromkeys(_listed(target, cell), count))
    return counts


def ranked_anew(situation: Situation, model: Model[Any]) -> Situation:
    """A corrected row is as urgent as a post of which the model was sure of those labels."""
    sure = {}
    for target in model.targets:
        given = [row.labels.get(target.name, []) for row in situation.rows]
        shares = np.array([[label in own for label in target.labels] for own in given], float)
        sure[target.name] = shares = shares.reshape(-1, len(target.labels))
        if target.exclusive:  # A question that is left open is not answered with a harmless label.
            shares[~shares.any(axis=1)] = 1 / len(target.labels)
    rows = [
        row.model_copy(update={"urgency": float(score)}) if row.corrected else row
        for row, score in zip(situation.rows, urgency(model, sure), strict=True)
    ]
    return situation.model_copy(update={"rows": sorted(rows, key=lambda row: -row.urgency)})
