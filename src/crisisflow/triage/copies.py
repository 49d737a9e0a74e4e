"""Which posts one row can stand for.

Two calls for help may differ in their street alone, so likeness is not enough: a post joins a row
only if that row's text holds all of its details.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from crisisflow.data.posts import Flags
from crisisflow.text.cleaning import tokenize, without_addresses
from crisisflow.text.duplicates import comparable, duplicate_groups, is_cut_off
from crisisflow.text.overlap import Indices

_SIMILARITY = 0.6
_FILLER = frozenset(
    """rt mt via cc amp please pls plz share retweet repost omg wow breaking update urgent news
    the this that is are and so just oh my god""".split()  # noqa: SIM905
)
_NAME_OR_NUMBER = re.compile(r"(?<![#\w])(?:[^\W\d_a-z]|\d)\w*")
_HASHTAG = re.compile(r"#\w+")
_ROWS_TRIED = 50


class _Post(NamedTuple):
    words: list[str]
    details: list[str]
    untagged: int
    """How many of its words lie outside hashtags."""
    urgent: bool
    cut_off: bool


def copies(texts: Sequence[str], urgent: Flags) -> Indices:
    """For each post, the post that stands for it."""
    numbered: dict[str, int] = {}
    numbers = np.array([numbered.setdefault(text, len(numbered)) for text in texts])
    distinct, firsts = list(numbered), np.unique(numbers, return_index=True)[1]
    cleaned = [comparable(text) for text in distinct]
    groups, leaders = duplicate_groups(cleaned, _SIMILARITY), np.arange(len(distinct))
    shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
    for places in pd.Series(shared).groupby(groups[shared]).indices.values():
        members = shared[places]
        read = [_read(distinct[at], urgent[firsts[at]], is_cut_off(cleaned[at])) for at in members]
        leaders[members] = members[_leaders(read)]
    return firsts[leaders][numbers]


def _read(raw: str, urgent: bool, cut_off: bool) -> _Post:
    """From the raw post, since masking would hide a phone number."""
    text = without_addresses(raw)
    words = _words(text)
    details = words if urgent else _words(" ".join(_NAME_OR_NUMBER.findall(text)))
    untagged = len(_words(_HASHTAG.sub(" ", text)) if "#" in text else words)
    return _Post(words, details, untagged, urgent, cut_off)


def _words(text: str) -> list[str]:
    return [word for word in tokenize(text) if word not in _FILLER]


def _stands_for(leader: _Post, post: _Post) -> bool:
    """To an urgent post it may add only hashtags: a reply that quotes a call is not the call."""
    if post.cut_off and " ".join(leader.words).startswith(" ".join(post.words)):
        return True
    strict, in_order = post.urgent or leader.urgent, iter(leader.words)
    if strict and leader.untagged > post.untagged:
        return False
    return all(word in in_order for word in (post.words if strict else post.details))


def _leaders(posts: list[_Post]) -> Indices:
    """Whole posts lead; of those, the one with most details, and then with least around them."""
    ranks = [(post.cut_off, -len(post.details), len(post.words)) for post in posts]
    order = sorted(range(len(posts)), key=ranks.__getitem__)
    leaders, holding = np.arange(len(posts)), defaultdict[str, list[int]](list)
    every: list[int] = []
    for at in order:
        post = posts[at]
        whole = post.details[:-1] if post.cut_off else post.details
        tried = min((holding[word] for word in whole), key=len, default=every)[:_ROWS_TRIED]
        leaders[at] = next((row for row in tried if _stands_for(posts[row], post)), at)
        if leaders[at] == at:
            every.append(at)
            for word in set(post.words):
                holding[word].append(at)
    return leaders
