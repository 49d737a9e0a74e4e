"""Gather every run's scores, predictions and plots."""

import shutil
from pathlib import Path

from crisisflow.files import read_json, write_json
from crisisflow.report.plots import draw_fold, draw_run
from crisisflow.report.summary import HEADLINE, summary
from crisisflow.settings import Settings


class ReportSettings(Settings):
    study: str
    runs: dict[str, list[str]]
    """For each fold, its runs' folders."""


def run(settings: ReportSettings, evaluated: Path, out: Path) -> None:
    folds = {
        fold: [read_json(evaluated / name / "scores.json") for name in names]
        for fold, names in settings.runs.items()
    }
    for fold, results in folds.items():
        for name, result in zip(settings.runs[fold], results, strict=True):
            shutil.copytree(evaluated / name, out / "runs" / name)
            shown = {
                key: value
                for key, value in result["summary"].items()
                if key.endswith(tuple(HEADLINE))
            }
            write_json(out / "metrics" / f"{name}.json", shown)
            draw_run(result, name, out / "plots")
        draw_fold(results, fold, out / "plots")
    (out / "summary.md").write_text(summary(settings.study, folds), encoding="utf-8")
