"""The `data` settings: a named corpus or a user's file, and the posts in it."""

from collections import Counter
from pathlib import Path
from typing import Self

import pandas as pd
from pydantic import Field, model_validator

from crisisflow.data.corpora import CORPORA, SAMPLE
from crisisflow.data.downloads import corpus_files
from crisisflow.data.ingest import Columns, Ingested, ingest_table
from crisisflow.data.labels import TargetSettings
from crisisflow.data.reader import read_table
from crisisflow.data.table import Table
from crisisflow.errors import InputError, unknown
from crisisflow.settings import Settings


class DataSettings(Settings):
    source: str = Field(SAMPLE, min_length=1)
    columns: Columns = Columns()
    targets: list[TargetSettings] = []
    day_first: bool | None = None

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if "://" in self.source:
            raise ValueError(
                "`source` is a path in the study's folder, not an address. Bring the file there "
                "with `dvc import-url`, or give `crisisflow submit` its folder as --data."
            )
        if self.source not in CORPORA and not Path(self.source).suffix:
            raise ValueError(f"{unknown('source', self.source, CORPORA)} Or give a file's path.")
        if self.source in CORPORA and self.columns != Columns():
            raise ValueError(f"`columns` is for your own file, but `source` is {self.source!r}.")
        names = [target.name for target in self.chosen_targets()]
        if len(set(names)) < len(names):
            raise ValueError(f"Two targets share a name, among {names}.")
        return self

    def files(self) -> list[Path]:
        return corpus_files(self.source) if self.source in CORPORA else [Path(self.source)]

    def chosen_targets(self) -> list[TargetSettings]:
        if self.source not in CORPORA:
            return self.targets or [TargetSettings(name="label")]
        offered = {target.name: target for target in CORPORA[self.source].targets}
        chosen = []
        for target in self.targets or [TargetSettings(name=next(iter(offered)))]:
            if target.column or target.columns:
                chosen.append(target)
            elif target.name in offered:
                base = offered[target.name]
                added = {
                    "ignore": base.ignore + target.ignore,
                    "rename": base.rename | target.rename,
                    "positive": target.positive,
                }
                chosen.append(base.model_copy(update=added))
            else:
                raise unknown(f"{self.source} target", target.name, offered)
        return chosen

    @property
    def about(self) -> str:
        return CORPORA[self.source].about if self.source in CORPORA else ""


def load_posts(settings: DataSettings) -> Ingested:
    targets = settings.chosen_targets()
    if settings.source not in CORPORA:
        table = read_table(Path(settings.source), settings.columns.text)
        return ingest_table(table, settings.columns, targets, settings.day_first)

    corpus = CORPORA[settings.source]
    tables = {path: read_table(path, corpus.columns.text) for path in settings.files()}
    frames = [
        table.frame.rename(columns=str.strip).assign(**corpus.from_path(path))
        for path, table in tables.items()
    ]
    skipped = sum((table.skipped for table in tables.values()), Counter[str]())
    table = Table(settings.source, pd.concat(frames, ignore_index=True), skipped)
    return ingest_table(table, corpus.columns, targets, corpus.day_first)


def read_promotion_set(settings: DataSettings) -> Ingested:
    try:
        return load_posts(settings)
    except InputError as error:
        cause = str(error).replace("under `data`", "under registry.promotion")
        raise InputError(f"registry.promotion: {cause}") from None
