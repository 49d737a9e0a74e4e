"""A file of true labels, and other tools' files of predictions joined to it by id."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crisisflow.data.ingest import read_ids
from crisisflow.data.labels import tidy
from crisisflow.data.posts import Probabilities, Target
from crisisflow.data.reader import read_table
from crisisflow.data.table import Table
from crisisflow.errors import InputError, listed

_ROUNDING = 0.02  # How far from 1 a row of probabilities may add up, as when saved to two places.


@dataclass(frozen=True)
class Keyed:
    """A table whose rows are found by id."""

    table: Table
    ids: pd.Index

    @classmethod
    def read(cls, path: Path, id_column: str) -> "Keyed":
        table = read_table(path, id_column)
        ids = pd.Index([tidy(name) for name in read_ids(table, id_column)])
        if "" in ids:
            raise InputError(f"{path}, row {list(ids).index('') + 1} has no id. Give it one.")
        if ids.has_duplicates:
            raise InputError(
                f"{path} repeats ids, so its rows cannot be matched: "
                f"{listed(ids[ids.duplicated()].unique(), 5)}. Give each row its own id. If a "
                "spreadsheet has rounded long ids, export them again as text."
            )
        return cls(table, ids)

    def only(self, wanted: pd.Index, reason: str) -> "Keyed":
        """These rows, in this order. The others are counted as skipped for `reason`."""
        rows = self.ids.get_indexer(wanted)
        if (missing := wanted[rows < 0]).size:
            raise InputError(
                f"{self.table.name} lacks {len(missing):,} of the {len(wanted):,} labelled ids, "
                f"such as {listed(missing, 5)}; its own are like {listed(self.ids[:3])}. A paired "
                "comparison needs every system's answer to every post."
            )
        skipped = self.table.skipped + Counter({reason: len(self.ids) - len(rows)})
        return Keyed(Table(self.table.name, self.table.frame.iloc[rows], skipped), wanted)


def read_probabilities(file: Keyed, target: Target, needed: set[str]) -> Probabilities | None:
    """From `p_<label>` columns, if every label in `needed` has one. Of two, one is enough."""
    given = [label for label in target.labels if file.table.has(f"p_{label}")]
    if not (given and (target.kind == "binary" or needed.issubset(given))):
        return None
    p = np.zeros((len(file.ids), len(target.labels)))
    for label in given:
        cells = pd.Series(file.table.strings(f"p_{label}")).str.replace(",", ".")
        values = pd.to_numeric(cells, errors="coerce")
        if len(bad := np.flatnonzero(~values.between(0, 1))):
            raise InputError(
                f"{file.table.name}, id {file.ids[bad[0]]}: expected a probability from 0 to 1 in "
                f"p_{label}, found {cells[bad[0]][:40]!r}. Mend it, or remove the p_ columns."
            )
        p[:, target.labels.index(label)] = values
    if target.kind == "binary" and len(given) == 1:
        known = target.labels.index(given[0])
        p[:, 1 - known] = 1 - p[:, known]
    elif target.exclusive and len(bad := np.flatnonzero(p.sum(1) > 1 + _ROUNDING * len(given))):
        raise InputError(
            f"{file.table.name}, id {file.ids[bad[0]]}: its probabilities add up to "
            f"{p[bad[0]].sum():.2f}, which is more than 1. Mend them, or remove the p_ columns."
        )
    return p


def labels_in(answers: list[Any]) -> set[str]:
    return {label for each in answers for label in (each if isinstance(each, list) else [each])}
