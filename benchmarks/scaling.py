"""Seconds and peak memory of each whole process, on 1,000 synthetic posts and on 100,000.

python benchmarks/scaling.py steps              every stage and command
python benchmarks/scaling.py [MODEL...]         `train` for one epoch, and `predict`
"""

import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from posts import synthetic_posts
from processes import measure

from crisisflow.models.registry import model_names, model_type
from crisisflow.study.expansion import expand
from crisisflow.study.settings import read_study

COUNTS = (1_000, 100_000)
FEWER = {"transformer": (1_000, 10_000)}  # Or a CPU would take half an hour.
STUDY = "data: {source: posts.csv}\nvariants: {fast: }\ntune: {trials: 2}\nseeds: [42]"
ONCE = {"epochs": 1, "language_epochs": 1, "augmented": "false"}


def steps():
    Path("params.yaml").write_text(STUDY)
    yield "plan", "plan params.yaml --out plan"
    for step in expand(read_study(Path("params.yaml"))):
        folders = " ".join(step.folders)
        yield step.stage, f"stage {step.stage} plan/{step.name}.json {folders} --out {step.name}"
    yield "`audit --test`", "audit posts.csv --test new.csv"
    model = "train/main-fast-42/model"
    for ending in ("csv", "jsonl", "parquet", "xlsx"):
        yield f"`predict` to .{ending}", f"predict new.csv --model {model} --out ours.{ending}"
    yield "`compare`", "compare new.csv ours.csv"
    yield "`models`", "models"
    yield "`init`", "init study"
    yield "`compile`", "compile --data s3://bucket/data --out pipeline.yaml"


def model(name):
    known = model_type(name).settings_type.model_fields
    settings = " ".join(f"--set {key}={value}" for key, value in ONCE.items() if key in known)
    yield f"`{name}`, train", f"train posts.csv --model {name} {settings} --out model"
    yield f"`{name}`, predict", "predict new.csv --model model --out labelled.csv"


def measured(name, count):
    with TemporaryDirectory() as folder, chdir(folder):
        for seed, file in enumerate(("posts.csv", "new.csv")):
            synthetic_posts(count, seed).to_csv(file, index=False)
        commands = steps() if name == "steps" else model(name)
        return {title: measure(command, folder) for title, command in commands}


if __name__ == "__main__":
    print("| step |", " | ".join(f"{count:,} posts" for count in COUNTS), "|\n| --- | --- | --- |")
    for name in sys.argv[1:] or model_names():
        small, large = (measured(name, count) for count in FEWER.get(name, COUNTS))
        note = f" ({FEWER[name][1]:,} posts)" if name in FEWER else ""
        for title in small:
            print(f"| {title} | {small[title]} | {large[title]}{note} |", flush=True)
