"""Batches of posts of like length, so that little time goes into padding."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crisisflow.text.word_table import PADDING

Encoded = Sequence[list[int]]
Rows = NDArray[np.intp]

_JITTER = 2  # Tokens. With none, a post would meet the same few others in every epoch.


def length_batches(posts: Encoded, size: int, rng: np.random.Generator | None = None) -> list[Rows]:
    """Each batch's rows. With `rng`, both their members and their order are shuffled."""
    lengths = np.array([len(post) for post in posts], float)
    if rng:
        lengths += rng.uniform(0, _JITTER, len(posts))
    batches = np.split(np.argsort(lengths, kind="stable"), range(size, len(posts), size))
    return [batches[index] for index in rng.permutation(len(batches))] if rng else batches


def padded(posts: Encoded, rows: Rows) -> NDArray[np.int32]:
    ids = np.full((len(rows), max(len(posts[row]) for row in rows)), PADDING, np.int32)
    for line, row in zip(ids, rows, strict=True):
        line[: len(posts[row])] = posts[row]
    return ids
