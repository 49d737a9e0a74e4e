"""Groups of duplicates, retweets and near-copies, in time near linear in the number of posts.

Two posts are twins when their word sets overlap enough (Jaccard), or when one quotes or cuts short
the other. MinHash proposes pairs, and the exact overlap confirms them. Chains of twins are a group.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from crisisflow.text.cleaning import LINK, MENTION, tokenize

# A pair at overlap 0.6 shares at least one of 40 bands of 3 hashes with probability 0.9999.
_BANDS, _HASHES = 40, 3
_PAIRS_AT_ONCE = 200_000
_RETWEET = re.compile(rf'(?:\b[RM]T:? ?|["“]){MENTION}', re.IGNORECASE)
_CUT_OFF = ("...", f"... {LINK}")
# In words. Anything shorter, such as "thanks" or "pray for them", would join unrelated posts.
_SHORTEST_QUOTE, _SHORTEST_BEGINNING = 3, 6

Indices = NDArray[np.int64]
Wording = tuple[int, ...]


def duplicate_groups(cleaned: Sequence[str], similarity: float) -> Indices:
    """A group number for each cleaned post, counted from 0 in order of first appearance."""
    word_ids: dict[str, int] = {}
    wordings: dict[Wording, int] = {}
    links = []
    for post, text in enumerate(cleaned):
        for words in _readings(text):
            ids = tuple(word_ids.setdefault(word, len(word_ids)) for word in words)
            links.append((post, wordings.setdefault(ids, len(wordings))))

    # One graph: the posts, then the distinct wordings. A viral retweet is a single wording.
    similar = _similar_pairs(_word_sets(list(wordings), len(word_ids)), similarity)
    twins = np.vstack([similar, np.fromiter(_beginnings(wordings), (np.int64, 2))])
    edges = np.vstack([np.add(links, (0, len(cleaned))), twins + len(cleaned)])
    nodes = len(cleaned) + len(wordings)
    graph = coo_array((np.ones(len(edges), bool), tuple(edges.T)), shape=(nodes, nodes))
    return connected_components(graph, directed=False)[1][: len(cleaned)].astype(np.int64)


def _readings(text: str) -> Iterator[list[str]]:
    """The post's words, and those of the post that it quotes after a comment."""
    yield _whole_words(text) or [text]
    comment, *quotes = _RETWEET.split(text)
    if (comment or quotes[1:]) and quotes:
        quoted = _whole_words(quotes[-1])
        if len(quoted) >= _SHORTEST_QUOTE:
            yield quoted


def _whole_words(text: str) -> list[str]:
    words = tokenize(text)
    return words[:-1] if len(words) > _SHORTEST_BEGINNING and text.endswith(_CUT_OFF) else words


def _beginnings(wordings: dict[Wording, int]) -> Iterator[tuple[int, int]]:
    """Pairs in which one is how the other begins. Sorted, it comes just before all such others."""
    start: Wording = ()
    for wording in sorted(w for w in wordings if len(w) >= _SHORTEST_BEGINNING):
        if start and wording[: len(start)] == start:
            yield wordings[start], wordings[wording]
        else:
            start = wording


def _word_sets(wordings: list[Wording], words: int) -> csr_array:
    starts = np.cumsum([0, *map(len, wordings)])
    columns = np.fromiter((word for ids in wordings for word in ids), np.int64, starts[-1])
    sets = csr_array((np.ones(len(columns), bool), columns, starts), shape=(len(wordings), words))
    sets.sum_duplicates()
    return sets


def _similar_pairs(sets: csr_array, similarity: float) -> Indices:
    sizes = np.diff(sets.indptr)
    pairs = [np.empty((0, 2), np.int64)]
    for candidates in _candidates(sets):
        for start in range(0, len(candidates), _PAIRS_AT_ONCE):
            chunk = candidates[start : start + _PAIRS_AT_ONCE]
            first, second = chunk.T
            shared = np.diff((sets[first] * sets[second]).indptr)
            pairs.append(chunk[shared / (sizes[first] + sizes[second] - shared) >= similarity])
    return np.vstack(pairs)


def _candidates(sets: csr_array) -> Iterator[Indices]:
    """For each band, neighbours within a bucket: never all of its pairs, which are quadratic."""
    rng = np.random.default_rng(0)
    for _ in range(_BANDS):
        hashes = rng.integers(2**63, size=(_HASHES + 1, sets.shape[1]), dtype=np.uint64)
        *band, tiebreak = (np.minimum.reduceat(h[sets.indices], sets.indptr[:-1]) for h in hashes)
        bucket = np.bitwise_xor.reduce(band)
        # One more hash orders a crowded bucket, so that the likeliest twins sit side by side.
        order = np.lexsort((tiebreak, bucket))
        neighbours = np.column_stack([order[:-1], order[1:]])
        yield neighbours[bucket[order[:-1]] == bucket[order[1:]]]
