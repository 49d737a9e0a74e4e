"""`summary.md`: the data, the split and every run's test scores."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from crisisflow.console import tally

Result = Mapping[str, Any]
"""The content of one run's `scores.json`."""

HEADLINE = {
    "accuracy": "accuracy",
    "macro_precision": "macro precision",
    "macro_recall": "macro recall",
    "macro_f1": "macro F1",
    "weighted_f1": "weighted F1",
    "macro_roc_auc": "ROC-AUC",
}
_PER_CLASS = {"precision": "precision", "recall": "recall", "f1": "F1", "roc_auc": "ROC-AUC"}
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def summary(study: str, folds: Mapping[str, Sequence[Result]]) -> str:
    ingest = next(iter(folds.values()))[0]["split"]["ingest"]
    parts = [
        f"# Study: {study}",
        ingest["about"],
        f"Source: {_text(ingest['source'])}. Rows read: {ingest['rows_read']:,}; kept: "
        f"{ingest['rows_kept']:,}. Dropped: {tally(ingest['dropped'])}. "
        f"Missing or repeated ids made unique: {ingest['renamed_ids']:,}.",
    ]
    for fold, results in folds.items():
        parts += _fold(fold, results)
    return "\n\n".join(filter(None, parts)) + "\n"


def _fold(fold: str, results: Sequence[Result]) -> Iterator[str]:
    split = results[0]["split"]
    yield f"## Fold: {fold}"
    yield (
        f"Split method: {split['method']}. Posts in {tally(split['rows'])}. "
        f"Dropped: {tally(split['dropped'])}."
    )
    if leaked := split["leaked_rows"]:
        yield f"**Leakage: {leaked:,} test posts have a twin in training.**"
    else:
        yield "No test post has a twin in training."
    if untrained := split["untrained_labels"]:
        yield f"**No training post has these labels: {_text(', '.join(untrained))}.**"
    for index, target in enumerate(results[0]["targets"]):
        yield f"### Test scores: {_text(target['name'])} ({target['kind']})"
        runs = [(result, result["targets"][index]) for result in results]
        yield _table(
            ["run", *HEADLINE.values(), "trainable parameters"],
            (
                [run["run"], *map(scores["summary"].get, HEADLINE), run["parameters"]["trainable"]]
                for run, scores in runs
            ),
        )
        yield _table(
            ["run", "class", *_PER_CLASS.values(), "posts"],
            (
                [run["run"], label, *map(rates.get, _PER_CLASS), rates["support"]]
                for run, scores in runs
                for label, rates in scores["classes"].items()
            ),
        )
    if names := list(dict.fromkeys(name for run in results for name in run["embed"])):
        yield "### Vocabulary coverage"
        rows = ([run["run"], *map(run["embed"].get, names)] for run in results if run["embed"])
        yield _table(["run", *(name.removeprefix("coverage.") for name in names)], rows)


def _table(header: list[str], rows: Iterable[list[Any]]) -> str:
    lines = [header, ["---"] * len(header), *([_cell(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: Any) -> str:
    if value is None:
        return "n/a"
    if isinstance(value, str):
        return _text(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:.3f}"


def _text(words: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", words)
