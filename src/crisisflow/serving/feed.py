"""The latest posts that were sent to the service, in memory alone, for the live page."""

import time
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from crisisflow.models.contract import Model
from crisisflow.triage.situation import TIME, Row, rows_of
from crisisflow.triage.verdicts import ByTarget

_LONGEST_KEPT = 5_000  # Characters of a post.


class _Post(NamedTuple):
    text: str
    id: str
    received: float
    by_target: ByTarget
    """Of its request's posts, shared."""
    row: int


class Feed:
    def __init__(self, size: int) -> None:
        self.size, self.total = size, 0
        self._posts = deque[_Post](maxlen=size)

    def add(self, texts: list[str], by_target: ByTarget, name: str = "") -> None:
        now, start = time.time(), max(len(texts) - self.size, 0)
        kept = {target: p[start:].copy() for target, p in by_target.items()}
        self._posts.extend(
            _Post(text[:_LONGEST_KEPT], name, now, kept, row)
            for row, text in enumerate(texts[start:])
        )
        self.total += len(texts)

    def since(self, seen: int, model: Model[Any]) -> list[Row]:
        """Those after the first `seen` that are still kept."""
        posts = list(self._posts)[max(len(self._posts) - (self.total - seen), 0) :]
        if not posts:
            return []
        return rows_of(
            model,
            {n: np.array([p.by_target[n][p.row] for p in posts]) for n in posts[0].by_target},
            text=[post.text for post in posts],
            id=[post.id for post in posts],
            time=[time.strftime(TIME, time.gmtime(post.received)) for post in posts],
        )
