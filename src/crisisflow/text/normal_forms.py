"""Fewer and plainer words: without stop words, and as stems, lemmas or correct spellings."""

from collections.abc import Callable
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from crisisflow.errors import require

_REMEMBERED = 2**17
_SHORTEST_MENDED, _LONGEST_WORD = 4, 40  # One edit turns any shorter word into some other.


@cache
def stop_words() -> frozenset[str]:
    """scikit-learn's, which has "fire" among them."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return ENGLISH_STOP_WORDS - {"fire"}


def is_stop_word(word: str) -> bool:
    return word.partition("'")[0] in stop_words()


def remembered(change: Callable[[str], str]) -> Callable[[str], str]:
    """A word's form is worked out once, and that of a long run of letters never."""
    return lru_cache(_REMEMBERED)(lambda word: word if len(word) > _LONGEST_WORD else change(word))


def stem(word: str) -> str:
    require("snowballstemmer", "encoders")
    from snowballstemmer.porter_stemmer import PorterStemmer

    return PorterStemmer().stemWord(word)  # A new one each time, since it keeps the word as state.


def lemma(word: str) -> str:
    require("simplemma", "neural")
    from simplemma import lemmatize

    return lemmatize(word, "en").lower()


def mend_spelling(word: str) -> str:
    """The commonest English word within one edit, where there is one."""
    if len(word) < _SHORTEST_MENDED or not (word.isascii() and word.isalpha()):
        return word
    speller, verbosity = _speller()
    return speller.lookup(word, verbosity, include_unknown=True)[0].term


@cache
def _speller() -> tuple[Any, Any]:
    require("symspellpy", "neural")
    from symspellpy import SymSpell, Verbosity

    speller = SymSpell(max_dictionary_edit_distance=1)
    words = files("symspellpy") / "frequency_dictionary_en_82_765.txt"
    speller.load_dictionary(str(words), term_index=0, count_index=1, encoding="utf-8")
    return speller, Verbosity.TOP
