"""Divide the posts into training, validation and test parts."""

from pathlib import Path

from crisisflow.console import say, tally
from crisisflow.data.posts import Posts
from crisisflow.data.splits import SplitSettings, split_posts
from crisisflow.files import read_json, write_json


def run(settings: SplitSettings, ingested: Path, out: Path) -> None:
    split = split_posts(Posts.read(ingested / "posts.parquet"), settings)
    parts = {"train": split.train, "validation": split.validation, "test": split.test}
    for name, posts in parts.items():
        posts.write(out / f"{name}.parquet")
    rows = {name: len(posts) for name, posts in parts.items()}
    facts = {
        "ingest": read_json(ingested / "ingest.json"),
        "method": settings.method,
        "rows": rows,
        "dropped": split.dropped,
        "leaked_rows": split.leaked_rows(),
        "untrained_labels": split.untrained_labels(),
        "labels": {name: posts.label_counts() for name, posts in parts.items()},
    }
    write_json(out / "split.json", facts)
    say(
        f"Posts in {tally(rows)}. Dropped: {tally(split.dropped)}. "
        f"Test posts with a twin in training: {split.leaked_rows():,}."
    )
