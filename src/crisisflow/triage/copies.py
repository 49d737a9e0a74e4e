"""Which posts one row can stand for.

Two calls for help may differ in their street alone, so likeness is not enough: a post joins a row
only if that row's text holds all of its details.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from crisisflow.data.posts import Flags
from crisisflow.text.cleaning import tokenize, without_addresses
from crisisflow.text.duplicates import comparable, duplicate_groups, is_cut_off
from crisisflow.text.overlap import Indices

_SIMILARITY = 0.6
_FILLER = frozenset(
    """rt mt via cc amp please pls plz share retweet repost omg wow breaking update urgent news a an
    the this that is are and so just oh my god""".split()  # noqa: SIM905
)
_NAME_OR_NUMBER = re.compile(r"(?<![#\w])(?:[^\W\d_a-z]|\d)\w*")
_ROWS_TRIED = 50


def copies(texts: Sequence[str], urgent: Flags) -> Indices:
    """For each post, the post that stands for it. Every word of an urgent post is a detail."""
    numbered: dict[str, int] = {}
    numbers = np.array([numbered.setdefault(text, len(numbered)) for text in texts])
    distinct, firsts = list(numbered), np.unique(numbers, return_index=True)[1]
    cleaned = [comparable(text) for text in distinct]
    groups, leaders = duplicate_groups(cleaned, _SIMILARITY), np.arange(len(distinct))
    shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
    for places in pd.Series(shared).groupby(groups[shared]).indices.values():
        members = shared[places]
        read = [_read(distinct[at], cleaned[at], urgent[firsts[at]]) for at in members]
        leaders[members] = members[_leaders(read)]
    return firsts[leaders][numbers]


def _read(raw: str, cleaned: str, urgent: bool) -> tuple[set[str], set[str]]:
    """A post's details, and all its words. A phone number, which masking hides, is among them."""
    text = without_addresses(raw)
    words = tokenize(text)
    details = set(words if urgent else tokenize(" ".join(_NAME_OR_NUMBER.findall(text))))
    return details - _FILLER - set(words[-1:] if is_cut_off(cleaned) else ()), set(words)


def _leaders(posts: list[tuple[set[str], set[str]]]) -> Indices:
    """The posts with most details lead, and of those the one with the least around them."""
    order = sorted(range(len(posts)), key=lambda at: (-len(posts[at][0]), len(posts[at][1])))
    leaders, holding = np.arange(len(posts)), defaultdict[str, list[int]](list)
    for post in order:
        details, words = posts[post]
        fewest = min((holding[word] for word in details), key=len, default=order[:1])
        leaders[post] = next((at for at in fewest[:_ROWS_TRIED] if details <= posts[at][1]), post)
        if leaders[post] == post:
            for word in words:
                holding[word].append(post)
    return leaders
