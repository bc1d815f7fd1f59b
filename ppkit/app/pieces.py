"""Words and runs of characters as pieces to count, and where any view's pieces lie in a text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import regex
from scipy import sparse

from ppkit.fast import hashing
from ppkit.fast.hashing import Found
from ppkit.text.terms import Counts, Pieces, Terms, count_distinct, regroup
from ppkit.text.words import LETTER, UNSPACED, UNSPACED_RUN, split_words, term_of

_KINDS = [
    (hashing.SPACE, regex.compile(r"[\s\x1c-\x1f]")),
    (hashing.MARK, regex.compile(r"\p{M}")),
    (hashing.SIGN, regex.compile(rf"[\p{{Han}}\p{{So}}{UNSPACED}]")),
    (hashing.LETTER, regex.compile(r"[\p{L}\p{N}]")),
]


@dataclass(frozen=True)
class Words:
    """Every token, punctuation too, alone and in pairs."""

    def count(self, folded: Sequence[str]) -> Counts:
        matrix, keys, _ = _count_found(folded, self.find)
        return Counts(regroup(matrix, np.arange(len(keys)), len(keys)), keys)

    def find(self, folded: str) -> Found:
        return hashing.tokens(*code_points(folded), True)


@dataclass(frozen=True)
class Characters:
    """Runs of one to five characters within words."""

    most_han: int = hashing.LONGEST_RUN

    def count(self, folded: Sequence[str]) -> Counts:
        matrix, words = count_distinct(map(str.split, folded))  # cut each distinct word once
        of_words = _count_found(words, self.find)
        return Counts(matrix @ of_words.matrix, of_words.keys)

    def find(self, folded: str) -> Found:
        keys, starts, ends = hashing.runs(*code_points(f" {folded}"), self.most_han)
        return keys, (starts - 1).clip(0), ends - 1


PIECES: dict[str, Pieces] = {"terms": Terms(), "words": Words(), "characters": Characters()}
SHORT_RUNS = Characters(most_han=2)  # longer runs of Han would be most of a long text's pieces


def find(pieces: Pieces, folded: str) -> Found:
    """The key of each piece of a text, and where it starts and ends."""
    if isinstance(pieces, Words | Characters):
        return pieces.find(folded)
    words, starts = _find_words(folded)
    terms = {word: term_of(word) for word in set(words)}
    spans = np.array([starts, list(map(len, words))], int)
    return np.array(list(map(terms.get, words)), dtype=object), spans[0], spans.sum(axis=0)


def joined(texts: Sequence[str]) -> tuple[str, np.ndarray]:
    """The texts as one, and where each ends. A break and a space follow each."""
    whole = "".join(f"{text.replace(hashing.BREAK, ' ')}{hashing.BREAK} " for text in texts)
    return whole, np.cumsum([len(text) + 2 for text in texts], dtype=int) - 1


def code_points(text: str) -> tuple[np.ndarray, np.ndarray]:
    """The text and a closing space as numbers, and the kind of each."""
    codes = np.frombuffer(f"{text} ".encode("utf-32-le", "replace"), np.uint32)
    present = [*range(128), *pd.unique(codes[codes > 127]).tolist()]
    kinds = np.zeros(max(present) + 1, np.uint8)
    kinds[present] = [_kind(code) for code in present]
    return codes, kinds[codes]


@cache
def _kind(code: int) -> int:
    return next((kind for kind, rule in _KINDS if rule.match(chr(code))), hashing.PUNCTUATION)


def _count_found(texts: Sequence[str], find: Callable[[str], Found]) -> Counts:
    """An entry of 1 for each piece that is found."""
    whole, ends = joined(texts)
    keys, starts, _ = find(whole)
    columns, distinct = pd.factorize(keys)
    firsts = np.r_[0, np.searchsorted(starts, ends.astype(starts.dtype))]
    entries = np.ones(len(keys), np.int32), columns.astype(np.int32), firsts
    return Counts(sparse.csr_matrix(entries, (len(texts), len(distinct))), distinct)


def _find_words(folded: str) -> tuple[list[str], list[int]]:
    """The words of `split_words`, and where each starts."""
    words, starts, end = b" ".join(split_words(folded)).decode().split(), [], 0
    overlaps = {word: _overlap(word) for word in set(words)}
    for word in words:
        starts.append(folded.index(word, max(end - overlaps[word], 0)))
        end = starts[-1] + len(word)
    return words, starts


def _overlap(word: str) -> int:
    """A pair of letters may share its first with the pair before it."""
    letters = LETTER.findall(word) if UNSPACED_RUN.match(word) else []
    return len(letters[0]) if len(letters) == 2 else 0
