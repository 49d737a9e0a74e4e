"""Posts that are edited too heavily to be twins of another, yet keep most of its words in order."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np
from scipy.sparse import csr_array

from crisisflow.text.cleaning import tokenize
from crisisflow.text.overlap import Indices, Wording, candidates, overlap, word_sets

_LEAST_OVERLAP = 0.4
_LEAST_KEPT, _FEWEST_KEPT = 0.6, 5  # A share of the longer post's words, and a number of words.
_LONGEST, _TRIES = 200, 3  # Words and pairs for each post, since aligning is quadratic.


def originals_of(suspects: Sequence[str], known: Sequence[str]) -> Indices:
    """For each cleaned suspect, the place in `known` of a post that it varies, or -1."""
    word_ids: dict[str, int] = {}

    def wording(text: str) -> Wording:
        words = tokenize(text)[:_LONGEST] or [text]
        return tuple(word_ids.setdefault(word, len(word_ids)) for word in words)

    asked = list(map(wording, suspects))
    distinct = list(dict.fromkeys(asked))
    places = {wording(text): place for place, text in reversed(list(enumerate(known)))}
    wordings = [*distinct, *places]
    sets = word_sets(wordings, len(word_ids))
    sides = (np.arange(len(wordings)) >= len(distinct)).astype(np.int64)

    best = np.empty((0, 2), np.int64)
    for pairs in candidates(sets, _LEAST_OVERLAP, sides):
        close = np.sort(pairs[overlap(sets, pairs) >= _LEAST_OVERLAP], axis=1)  # Suspect first.
        best = np.vstack([best, close])
        if len(best) > 4 * _TRIES * len(distinct):
            best = _closest(sets, best)
    found: dict[Wording, int] = {}
    for suspect, original in ((wordings[i], wordings[j]) for i, j in _closest(sets, best)):
        if suspect not in found and _varies(suspect, original):
            found[suspect] = places[original]
    return np.array([found.get(each, -1) for each in asked], np.int64)


def _closest(sets: csr_array, pairs: Indices) -> Indices:
    """Each suspect's few best pairs, best first."""
    pairs = np.unique(pairs, axis=0)
    pairs = pairs[np.lexsort((-overlap(sets, pairs), pairs[:, 0]))]
    return pairs[np.arange(len(pairs)) - np.searchsorted(pairs[:, 0], pairs[:, 0]) < _TRIES]


def _varies(first: Wording, second: Wording) -> bool:
    blocks = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
    kept = sum(block.size for block in blocks)
    return kept >= max(_FEWEST_KEPT, _LEAST_KEPT * max(len(first), len(second)))
