"""The model in docs/adding-a-model.md, installed as another package would install it."""

import re
import tomllib
from pathlib import Path

import crisisflow
from crisisflow.files import read_json


def test_the_example_is_tuned_trained_scored_and_saved(checkout, run_steps, tmp_path, monkeypatch):
    page = (checkout / "docs/adding-a-model.md").read_text()
    code, project = re.findall(r"```(?:python|toml)\n(.*?)```", page, re.DOTALL)
    ((group, entries),) = tomllib.loads(project)["project"]["entry-points"].items()
    (tmp_path / "centroid.py").write_text(code)
    (info := tmp_path / "centroid-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: centroid\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\ncentroid = {entries['centroid']}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)

    Path("study.yaml").write_text(
        "data: {targets: [label, needs]}\naugment: {factor: 1}\nseeds: [1]\n"
        "variants: {centroid: {tune: {trials: 2}}}"
    )
    run_steps("ingest", "split", "augment", "embed", "tune", "train", "evaluate")
    scores = read_json(Path("out/evaluate/main-centroid-1/scores.json"))["summary"]
    assert scores["label.macro_roc_auc"] > 0.65
    assert type(crisisflow.load("out/train/main-centroid-1/model")).__module__ == "centroid"
