"""Seconds and peak memory of each data stage and command, on N posts and on ten times as many.

python benchmarks/scaling.py [N]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from posts import synthetic_posts
from processes import measure

COMMANDS = {
    "ingest": "stage ingest plan/ingest.json --out ingest",
    "split": "stage split plan/split/main.json ingest --out split",
    "augment": "stage augment plan/augment/main.json split --out augment",
    "train svm": "train posts.csv --model svm --out svm",
    "predict svm": "predict posts.csv --model svm --out predicted.csv",
}


def measure_all(count: int) -> list[str]:
    with TemporaryDirectory() as folder:
        synthetic_posts(count).to_csv(Path(folder, "posts.csv"), index=False)
        Path(folder, "study.yaml").write_text("data: {source: posts.csv}\nvariants: {svm: }")
        measure("plan study.yaml --out plan", folder)
        return [measure(command, folder) for command in COMMANDS.values()]


if __name__ == "__main__":
    small = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000
    print(f"| step | {small:,} posts | {10 * small:,} posts |\n| --- | --- | --- |")
    for row in zip(COMMANDS, measure_all(small), measure_all(10 * small), strict=True):
        print("|", " | ".join(row), "|")
