"""Counting the papers' terms."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from ppkit.text.words import STOP_WORDS, split_words, term_of


class Counts(NamedTuple):
    """How often each document holds each piece. Counting learns nothing."""

    matrix: sparse.csr_matrix
    keys: np.ndarray
    spellings: np.ndarray | None = None  # for terms: the commonest word that each stands for


class Pieces(Protocol):
    """A way of cutting texts into pieces."""

    def count(self, folded: Sequence[str]) -> Counts: ...


@dataclass(frozen=True)
class Terms:
    """The papers' terms."""

    stop_words: Collection[str] = STOP_WORDS
    stem: bool = True

    def count(self, folded: Sequence[str]) -> Counts:
        matrix, encoded = count_distinct(map(split_words, folded))
        words = np.array([word.decode() for word in encoded], dtype=object)
        terms = (term_of(word, self.stop_words, self.stem) for word in words)
        columns, keys = pd.factorize(np.array([term or None for term in terms], dtype=object))
        commonest_last = np.argsort(matrix.getnnz(axis=0), kind="stable")
        spellings = np.empty(len(keys) + 1, dtype=object)  # the last is for stop words
        spellings[columns[commonest_last]] = words[commonest_last]
        return Counts(regroup(matrix, columns, len(keys)), keys, spellings[:-1])


def regroup(matrix: sparse.csr_matrix, columns: np.ndarray, width: int) -> sparse.csr_matrix:
    """Add each column to the one that it names; drop those that name −1."""
    kept = columns >= 0
    starts = np.r_[0, np.cumsum(kept)]
    ones = np.ones(starts[-1], matrix.dtype)
    return matrix @ sparse.csr_matrix((ones, columns[kept], starts), (len(columns), width))


def count_distinct(documents: Iterable[list]) -> tuple[sparse.csr_matrix, list]:
    """An entry of 1 for each piece of each document, and the distinct pieces."""
    number_of: defaultdict[object, int] = defaultdict(count().__next__)
    ends = [0]

    def noted(pieces: list) -> list:
        ends.append(ends[-1] + len(pieces))
        return pieces

    stream = chain.from_iterable(map(noted, documents))
    numbers = np.fromiter(map(number_of.__getitem__, stream), np.int32)
    shape = (len(ends) - 1, len(number_of))
    return sparse.csr_matrix((np.ones_like(numbers), numbers, ends), shape), list(number_of)
