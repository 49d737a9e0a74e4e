"""Add edited variants of the training posts. The test part does not pass through here."""

import shutil
from pathlib import Path

from crisisflow.console import say
from crisisflow.data.augmentation import AugmentSettings, augment_posts
from crisisflow.data.posts import Posts
from crisisflow.text.fingerprints import SEEN, write_fingerprints


def run(settings: AugmentSettings, split: Path, out: Path) -> None:
    train = Posts.read(split / "train.parquet")
    augmented = augment_posts(train, settings)
    augmented.write(out / "train.parquet")
    shutil.copyfile(split / "validation.parquet", out / "validation.parquet")
    validation = Posts.read(split / "validation.parquet")
    write_fingerprints(out / SEEN, augmented.texts + validation.texts)
    say(f"{len(train):,} training posts became {len(augmented):,}.")
