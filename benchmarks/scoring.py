"""The scoring pipeline under kfp.local, beside `crisisflow predict`, on N posts and ten times N.

python benchmarks/scoring.py [N]

kfp.local runs the shards one after another, so the ratio is what sharding adds to the work.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from posts import synthetic_posts
from processes import in_words, measure, measure_python

SHARDS = 4
LOCAL = """
from kfp import components, local
local.init(local.SubprocessRunner(use_venv=False))
components.load_component_from_file("pipeline.yaml")()
"""


def row(count: int) -> str:
    with TemporaryDirectory() as folder:
        synthetic_posts(5000).to_csv(Path(folder, "train.csv"), index=False)
        synthetic_posts(count, seed=1).to_csv(file := Path(folder, "new.csv"), index=False)
        measure("train train.csv --model svm --out svm", folder)
        job = f"--score new.csv --model svm --data {folder} --shards {SHARDS}"
        measure(f"compile {job} --out pipeline.yaml", folder)
        predict = "-m crisisflow predict new.csv --model svm --out out.csv"
        alone, shared = (measure_python(each, folder) for each in (predict.split(), ["-c", LOCAL]))
        size = f"{count:,} ({file.stat().st_size / 1e6:.0f} MB)"
    return f"| {size} | {in_words(*alone)} | {in_words(*shared)} | {shared[0] / alone[0]:.2f} |"


if __name__ == "__main__":
    small = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    print(f"| posts | `predict` | pipeline, {SHARDS} shards | ratio |\n| --- | --- | --- | --- |")
    print(row(small), row(10 * small), sep="\n")
