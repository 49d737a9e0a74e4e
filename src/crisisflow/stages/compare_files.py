"""`crisisflow compare`: intervals and paired tests for prediction files from any tool."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crisisflow.console import say, tally
from crisisflow.data.ingest import read_names
from crisisflow.data.joint import joint_labels
from crisisflow.data.labels import TargetSettings, describe_target
from crisisflow.data.predictions import Keyed, labels_in, read_probabilities
from crisisflow.data.splits import SplitSettings
from crisisflow.data.table import Table
from crisisflow.errors import InputError, listed
from crisisflow.evaluation.answers import Answers
from crisisflow.evaluation.bootstrap import BootstrapSettings
from crisisflow.evaluation.comparison import Comparison
from crisisflow.evaluation.metrics import MainMetric
from crisisflow.evaluation.rates import Array
from crisisflow.settings import Settings
from crisisflow.text.cleaning import clean
from crisisflow.text.duplicates import duplicate_groups

MOST_SYSTEMS = 100


class CompareSettings(Settings):
    id_column: str
    text_column: str | None
    predicted_column: str
    target: TargetSettings
    metric: MainMetric
    bootstrap: BootstrapSettings


def compare_files(gold_file: Path, files: list[Path], settings: CompareSettings) -> dict[str, Any]:
    names, label = _names(files), settings.target
    gold = Keyed.read(gold_file, settings.id_column)
    (truth,) = joint_labels([gold.table.cells(label.name)], label)
    gold = gold.only(gold.ids[[answer is not None for answer in truth]], "no label")
    if gold.ids.empty:
        raise InputError(f"{gold_file} has no labels in {label.name!r}. Name the label column.")
    systems = [
        Keyed.read(path, settings.id_column).only(gold.ids, "no true label") for path in files
    ]
    cells = [system.table.cells(settings.predicted_column) for system in systems]
    truth, *said = joint_labels([gold.table.cells(label.name), *cells], label)
    known = labels_in(truth)
    for system, answers in zip(systems, said, strict=True):
        _check_answers(system, answers, known)
    # The truth alone decides the kind and the positive label, unless a system adds a label.
    everything = truth + [answer for answers in said for answer in answers]
    described = truth if labels_in(everything) == known else everything
    target = describe_target(label, described, str(gold_file))

    runs = {}
    for name, system, answers in zip(names, systems, said, strict=True):
        p = read_probabilities(system, target, known)
        if p is None and settings.metric.endswith("auc"):
            raise InputError(f"{settings.metric} needs p_<label> columns in {system.table.name}.")
        runs[name] = [Answers(target, target.flags(truth), target.flags(answers), p)]
    events = read_names(gold.table, "event").fillna("") if gold.table.has("event") else None
    comparison = Comparison(runs, _groups(gold.table, settings.text_column), settings.bootstrap)
    skipped = {each.table.name: each.table.skipped for each in (gold, *systems)}
    for source, counts in skipped.items():
        if counts:
            say(f"Left out of {source}: {tally(counts)}.")
    found = comparison.everything(settings.metric, None if events is None else events.to_numpy())
    return found | {"dropped": skipped}


def _names(files: list[Path]) -> list[str]:
    """Each file's stem or, where two share one, as much of its path as tells them apart."""
    if len(files) > MOST_SYSTEMS:
        raise InputError(f"Expected at most {MOST_SYSTEMS} prediction files, found {len(files)}.")
    stems = Counter(path.stem for path in files)
    near = [
        path.stem if stems[path.stem] == 1 else f"{path.parent.name}/{path.stem}" for path in files
    ]
    for names in (near, [str(path) for path in files]):
        if len(set(names)) == len(names):
            return names
    raise InputError("A prediction file is named twice. Name each once.")


def _check_answers(system: Keyed, answers: list[Any], known: set[str]) -> None:
    name = system.table.name
    if blank := [key for key, answer in zip(system.ids, answers, strict=True) if answer is None]:
        raise InputError(
            f"{name} has no prediction for {len(blank):,} labelled posts, such as id {blank[0]}. "
            "Fill them in; a label of its own, such as `abstained`, counts as wrong."
        )
    found = labels_in(answers)
    if found and not found & known:
        raise InputError(
            f"{name} predicts {listed(sorted(found), 10)}, but the true labels are "
            f"{listed(sorted(known), 10)}. Use the same names in both files."
        )
    if strange := sorted(found - known):
        say(f"{name} predicts labels that no post has, which count as wrong: {listed(strange, 10)}")


def _groups(gold: Table, text_column: str | None) -> Array:
    """As the file gives them, or as its texts show them; a post with neither stands alone."""
    if gold.has("group") and not text_column:
        groups = pd.factorize(read_names(gold, "group"))[0]
    elif text_column or gold.has("text"):
        texts = [clean(text) for text in gold.texts(text_column or "text")]
        groups = np.where(
            [*map(bool, texts)], duplicate_groups(texts, SplitSettings().similarity), -1
        )
    else:
        say(f"{gold.name} has no `text` or `group` column, so no posts count as duplicates.")
        groups = np.full(len(gold.frame), -1)
    return np.where(groups < 0, -1 - np.arange(len(groups)), groups)
