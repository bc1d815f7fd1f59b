"""Three ways to cut texts into pieces that can be counted: terms, words and characters.

Each can `count` the pieces of many texts, and `find` where they lie in one.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import regex
from scipy import sparse

from ppkit.fast import runs
from ppkit.fast.runs import Found
from ppkit.text.words import STOP_WORDS, UNSPACED, find_words, split_words, term_of

_KINDS = [
    (runs.SPACE, regex.compile(r"[\s\x1c-\x1f]")),
    (runs.MARK, regex.compile(r"\p{M}")),
    (runs.SIGN, regex.compile(rf"[\p{{Han}}\p{{So}}{UNSPACED}]")),
    (runs.LETTER, regex.compile(r"[\p{L}\p{N}]")),
]


class Counts(NamedTuple):
    """How often each document holds each piece. Counting learns nothing."""

    matrix: sparse.csr_matrix
    keys: np.ndarray
    spellings: np.ndarray | None = None  # for terms: the commonest word that each stands for


@dataclass(frozen=True)
class Terms:
    """The papers' terms."""

    stop_words: Collection[str] = STOP_WORDS
    stem: bool = True

    def count(self, folded: Sequence[str]) -> Counts:
        matrix, encoded = _count_distinct(map(split_words, folded))
        words = np.array([word.decode() for word in encoded], dtype=object)
        terms = (term_of(word, self.stop_words, self.stem) for word in words)
        columns, keys = pd.factorize(np.array([term or None for term in terms], dtype=object))
        commonest_last = np.argsort(matrix.getnnz(axis=0), kind="stable")
        spellings = np.empty(len(keys) + 1, dtype=object)  # the last is for stop words
        spellings[columns[commonest_last]] = words[commonest_last]
        return Counts(regroup(matrix, columns, len(keys)), keys, spellings[:-1])

    def find(self, folded: str) -> Found:
        words, starts = find_words(folded)
        terms = {word: term_of(word, self.stop_words, self.stem) for word in set(words)}
        spans = np.array([starts, list(map(len, words))], int)
        return np.array(list(map(terms.get, words)), dtype=object), spans[0], spans.sum(axis=0)


@dataclass(frozen=True)
class Words:
    """Every token, punctuation too, alone and in pairs."""

    def count(self, folded: Sequence[str]) -> Counts:
        matrix, keys, _ = _count_found(folded, self.find)
        return Counts(regroup(matrix, np.arange(len(keys)), len(keys)), keys)

    def find(self, folded: str) -> Found:
        return runs.tokens(*code_points(folded), True)


@dataclass(frozen=True)
class Characters:
    """Runs of one to five characters within words."""

    def count(self, folded: Sequence[str]) -> Counts:
        matrix, words = _count_distinct(map(str.split, folded))  # cut each distinct word once
        of_words = _count_found(words, self.find)
        return Counts(matrix @ of_words.matrix, of_words.keys)

    def find(self, folded: str) -> Found:
        keys, starts, ends = runs.runs(*code_points(f" {folded}"))
        return keys, (starts - 1).clip(0), ends - 1


Pieces = Terms | Words | Characters


def joined(texts: Sequence[str]) -> tuple[str, np.ndarray]:
    """The texts as one, and where each ends. A break and a space follow each."""
    whole = "".join(f"{text.replace(runs.BREAK, ' ')}{runs.BREAK} " for text in texts)
    return whole, np.cumsum([len(text) + 2 for text in texts], dtype=int) - 1


def code_points(text: str) -> tuple[np.ndarray, np.ndarray]:
    """The text and a closing space as numbers, and the kind of each."""
    codes = np.frombuffer(f"{text} ".encode("utf-32-le", "replace"), np.uint32)
    present = [*range(128), *pd.unique(codes[codes > 127]).tolist()]
    kinds = np.zeros(max(present) + 1, np.uint8)
    kinds[present] = [_kind(code) for code in present]
    return codes, kinds[codes]


def regroup(matrix: Any, columns: np.ndarray, width: int) -> sparse.csr_matrix:
    """Add each column to the one that it names; drop those that name −1."""
    kept = columns >= 0
    starts = np.r_[0, np.cumsum(kept)]
    ones = np.ones(starts[-1], matrix.dtype)
    return matrix @ sparse.csr_matrix((ones, columns[kept], starts), (len(columns), width))


@cache
def _kind(code: int) -> int:
    return next((kind for kind, rule in _KINDS if rule.match(chr(code))), runs.PUNCTUATION)


def _count_distinct(documents: Iterable[list]) -> tuple[sparse.csr_matrix, list]:
    """An entry of 1 for each piece of each document, and the distinct pieces."""
    number_of: defaultdict[Any, int] = defaultdict(count().__next__)
    ends = [0]

    def noted(pieces: list) -> list:
        ends.append(ends[-1] + len(pieces))
        return pieces

    stream = chain.from_iterable(map(noted, documents))
    numbers = np.fromiter(map(number_of.__getitem__, stream), np.int32)
    shape = (len(ends) - 1, len(number_of))
    return sparse.csr_matrix((np.ones_like(numbers), numbers, ends), shape), list(number_of)


def _count_found(texts: Sequence[str], find: Callable[[str], Found]) -> Counts:
    """An entry of 1 for each piece that is found."""
    whole, ends = joined(texts)
    keys, starts, _ = find(whole)
    columns, distinct = pd.factorize(keys)
    firsts = np.r_[0, np.searchsorted(starts, ends.astype(starts.dtype))]
    entries = np.ones(len(keys), np.int32), columns.astype(np.int32), firsts
    return Counts(sparse.csr_matrix(entries, (len(texts), len(distinct))), distinct)
