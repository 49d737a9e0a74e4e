"""Posts with every word hashed: enough to find their twins later, when the posts are gone."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from crisisflow.text.duplicates import groups_of, readings
from crisisflow.text.overlap import Indices

SEEN, TESTED = "seen.fingerprints.parquet", "tested.fingerprints.parquet"
"""Of a model's training and validation posts, and of its test posts."""


def write_fingerprints(path: Path, cleaned: Iterable[str]) -> None:
    column = pa.array(_fingerprints(dict.fromkeys(cleaned)), pa.list_(pa.list_(pa.uint32())))
    pq.write_table(pa.table({"readings": column}), path, compression="zstd")


def twins_among(
    cleaned: Sequence[str], files: Iterable[Path], similarity: float
) -> tuple[NDArray[np.bool_], Indices]:
    """For each post, whether it has a twin in these files; and its group of duplicates."""
    known = [post for path in files for post in pq.read_table(path)["readings"].to_pylist()]
    groups = groups_of(_fingerprints(cleaned) + known, similarity)
    own = groups[: len(cleaned)]
    return np.isin(own, groups[len(cleaned) :]), own


def _fingerprints(cleaned: Iterable[str]) -> list[list[list[int]]]:
    number = cache(lambda word: crc32(word.encode()))
    return [[[*map(number, words)] for words in readings(text)] for text in cleaned]
