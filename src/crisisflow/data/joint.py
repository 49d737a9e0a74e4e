"""Labels from several files as one target, so that `Flood` in one is `flood` in another."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from crisisflow.data.labels import TargetSettings, read_labels
from crisisflow.data.table import Table


def joint_labels(columns: Sequence[list[Any]], settings: TargetSettings) -> list[list[Any]]:
    """`read_labels` for each list of cells."""
    cells = pd.Series([cell for column in columns for cell in column], dtype=object)
    labels = iter(read_labels(Table("", cells.to_frame(settings.name)), settings))
    return [[next(labels) for _ in column] for column in columns]
