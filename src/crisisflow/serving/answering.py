"""The one model, shared by all requests without holding up the server's loop."""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any

import numpy as np
from fastapi import HTTPException

from crisisflow.models.contract import Model, WordWeights
from crisisflow.triage.verdicts import ByTarget

MOST_WAITING = 50_000  # Posts.
_POSTS_A_TURN = 2_000


class Answerer:
    """Requests that arrive while the model is busy are answered together."""

    def __init__(self, model: Model[Any]) -> None:
        self.model, self.waiting = model, 0
        self._lock = Lock()  # A tokenizer, for one, cannot serve two threads.
        self._thread = ThreadPoolExecutor(1)
        self._asked: deque[tuple[list[str], asyncio.Future[ByTarget]]] = deque()
        self._working: asyncio.Task[None] | None = None
        self.predict(["Compile now, and not when the first request is waiting."])

    @property
    def full(self) -> bool:
        return self.waiting >= MOST_WAITING

    def predict(self, texts: list[str]) -> ByTarget:
        """From any thread. A large file gives way to others between its turns."""
        turns = []
        for start in range(0, len(texts) or 1, _POSTS_A_TURN):
            with self._lock:
                turns.append(self.model.predict_targets(texts[start : start + _POSTS_A_TURN]))
        return {name: np.concatenate([turn[name] for turn in turns]) for name in turns[0]}

    def attention(self, text: str) -> WordWeights:
        with self._lock:
            return (self.model.attention([text]) or [[]])[0]

    async def answer(self, texts: list[str]) -> ByTarget:
        if self.full:
            message = f"{self.waiting:,} posts are waiting already. Try again."
            raise HTTPException(503, message, {"Retry-After": "1"})
        answered = asyncio.get_running_loop().create_future()
        self._asked.append((texts, answered))
        self.waiting += len(texts)
        self._working = self._working or asyncio.create_task(self._work())
        return await answered

    async def _work(self) -> None:
        while self._asked:
            asked, self._asked = self._asked, deque()
            texts, start = [text for own, _ in asked for text in own], 0
            work = asyncio.wrap_future(self._thread.submit(self.predict, texts))
            await asyncio.wait([work])
            for own, answered in asked:
                rows, start = slice(start, start + len(own)), start + len(own)
                if answered.cancelled():
                    continue
                if error := work.exception():
                    answered.set_exception(error)
                else:
                    answered.set_result({name: p[rows] for name, p in work.result().items()})
            self.waiting -= len(texts)
        self._working = None
