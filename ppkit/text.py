"""Texts → weighted term matrices.

Counting learns nothing, so cross-validation counts a corpus once and fits only `TermWeighting`
to each training fold. `TextVectorizer` is the two steps together.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import chain, count
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import regex
import rjieba
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.preprocessing import normalize
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

OPENING = 40  # words: a document tends to say early what it is

_HAN = regex.compile(r"(\p{Han}+)")
_UNSEEN = re.compile("[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f]")  # soft hyphens, joiners
_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M} \n]+")
_LOWER_LETTERS = bytes(c if c > 127 or chr(c).isalpha() else 32 for c in range(256)).lower()
# Each of Porter's rules needs one of these endings, so other words skip the slow stemmer.
_STEMMABLE = re.compile(r"[a-z]+(?:[sey]|ed|ing|[clt]i|[au]l|ll|[eo]r|ion|ism|[ae]nt|ic|ou)")


def split_words(text: str) -> list[bytes]:
    """Runs of letters in lower case, with Han runs segmented. As UTF-8, which splits fastest."""
    if not text.isascii():
        # Han runs and what lies between them take turns. Each kind is treated in one piece.
        parts = _HAN.split(_UNSEEN.sub("", text.replace("\n", " ")))
        other, han = (unicodedata.normalize("NFKC", "\n".join(parts[i::2])) for i in (0, 1))
        parts[0::2] = _NOT_LETTERS.sub(" ", other.lower()).split("\n")
        if han:
            parts[1::2] = " ".join(rjieba.cut(han)).split("\n")
        text = " ".join(parts)
    return text.encode().translate(_LOWER_LETTERS).split()


@cache
def _language() -> tuple[frozenset[str], Callable[..., str]]:
    import stopwordsiso
    from nltk.stem.porter import PorterStemmer

    stemmer = PorterStemmer(PorterStemmer.ORIGINAL_ALGORITHM)
    return ENGLISH_STOP_WORDS | stopwordsiso.stopwords("zh"), stemmer.stem


@lru_cache(2**18)
def term_of(word: str) -> str:
    """A word's Porter stem; empty for a stop word."""
    stop_words, stem = _language()
    if word in stop_words:
        return ""
    return stem(word, False) if _STEMMABLE.fullmatch(word) else word


def analyze(text: str) -> list[str]:
    """A text's terms, in order."""
    return [term for word in split_words(text) if (term := term_of(word.decode()))]


class Counts(NamedTuple):
    """How often each document holds each term. The terms are sorted."""

    matrix: sparse.csr_matrix
    terms: np.ndarray


def count_terms(texts: Iterable[str]) -> Counts:
    """`analyze` and count, stemming each distinct word once."""
    if isinstance(texts, str | bytes | pd.DataFrame) or not isinstance(texts, Iterable):
        raise ValueError(f"expected a list of texts, got one {type(texts).__name__}")
    number_of: defaultdict[bytes, int] = defaultdict(count().__next__)
    ends = [0]

    def words_of(text: str) -> list[bytes]:
        if not isinstance(text, str):
            raise ValueError(f"document {len(ends) - 1} is {text!r:.40}, not text")
        ends.append(ends[-1] + len(words := split_words(text)))
        return words

    stream = chain.from_iterable(map(words_of, texts))
    numbers = np.fromiter(map(number_of.__getitem__, stream), np.int32)
    shape = (len(ends) - 1, len(number_of))
    words = sparse.csr_matrix((np.ones_like(numbers), numbers, ends), shape)
    stems = [term_of(word.decode()) for word in number_of]
    terms = np.array(sorted(set(stems) - {""}), dtype=object)
    return Counts(_regroup(words, stems, terms), terms)


def _regroup(matrix: sparse.csr_matrix, names: Iterable[str], terms: np.ndarray) -> Any:
    """Add each column to the term that it names; drop those that name none."""
    column_of = dict(zip(terms, count()))
    columns = np.array([column_of.get(name, -1) for name in names], dtype=int)
    kept = np.flatnonzero(columns >= 0)
    mapping = (np.ones(len(kept), np.int32), (kept, columns[kept]))
    result = matrix @ sparse.csr_matrix(mapping, (len(columns), len(terms)))
    return result.tocsc().tocsr()  # sorts each row in linear time


class TermWeighting(TransformerMixin, BaseEstimator):
    """Counts → rows of unit length, over the terms in at least `min_df` training documents.

    "ltc" (paper 1) is (1 + ln tf) · ln(N / df); "tfidf" (paper 2) is tf · ln(N / df + 0.01).
    """

    def __init__(self, weighting: str = "ltc", min_df: int = 3):
        self.weighting = weighting
        self.min_df = min_df

    def fit(self, X: sparse.csr_matrix, y: object = None) -> Self:
        if self.weighting not in ("ltc", "tfidf"):
            raise ValueError(f"weighting must be 'ltc' or 'tfidf', not {self.weighting!r}")
        if not isinstance(self.min_df, Integral) or self.min_df < 1:
            raise ValueError(f"min_df must be a whole number of documents, not {self.min_df!r}")
        df = np.bincount(X.indices, minlength=X.shape[1])
        self.columns_: np.ndarray = np.flatnonzero(df >= self.min_df)
        smoothing = 0.01 if self.weighting == "tfidf" else 0
        self.idf_: np.ndarray = np.log(X.shape[0] / df[self.columns_] + smoothing)
        return self

    def transform(self, X: sparse.csr_matrix) -> sparse.csr_matrix:
        weights = X[:, self.columns_].astype(float)
        if self.weighting == "ltc":
            weights.data = 1 + np.log(weights.data)
        weights.data *= self.idf_[weights.indices]
        weights.eliminate_zeros()
        return normalize(weights, copy=False) if weights.nnz else weights

    def require_terms(self) -> None:
        if not len(self.columns_):
            raise ValueError(
                f"no term, stop words aside, is in at least {self.min_df} training documents "
                "(min_df)"
            )


class TextVectorizer(TransformerMixin, BaseEstimator):
    """Texts → a sparse matrix of term weights; see `TermWeighting` for the two formulas.

    Han runs are segmented and English words stemmed, so mixed text needs no language option.
    """

    def __init__(self, weighting: str = "ltc", min_df: int = 3):
        self.weighting = weighting
        self.min_df = min_df

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> sparse.csr_matrix:
        weights = self._learn(X)
        self._weighting.require_terms()
        return weights

    def _learn(self, texts: Iterable[str]) -> sparse.csr_matrix:
        matrix, terms = count_terms(texts)
        weighting = TermWeighting(self.weighting, self.min_df).fit(matrix)
        weights = weighting.transform(matrix)
        self.terms_, self.idf_ = terms[weighting.columns_], weighting.idf_
        weighting.columns_ = np.arange(len(self.terms_))  # later counts hold only these terms
        self._weighting = weighting
        return weights

    def transform(self, X: Iterable[str]) -> sparse.csr_matrix:
        check_is_fitted(self)
        return self._weighting.transform(_regroup(*count_terms(X), self.terms_))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        check_is_fitted(self)
        return self.terms_.copy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class FieldVectorizer(TransformerMixin, BaseEstimator):
    """Documents in fields → {field: term matrix}, which `GMKLClassifier` takes as named blocks.

    The input is `corpus.frame`, or a list of {field: text}. The first `opening` words of the field
    "text" become a further field. A field with no terms is left out.
    """

    def __init__(self, vectorizer: TextVectorizer | None = None, opening: int = OPENING):
        self.vectorizer = vectorizer
        self.opening = opening

    def fit(self, X: Any, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> dict[str, sparse.csr_matrix]:
        self.vectorizers_, blocks = {}, {}
        for name, texts in fields_of(X, self.opening).items():
            vectorizer = clone(self.vectorizer or TextVectorizer())
            if (weights := vectorizer._learn(texts)).shape[1]:
                self.vectorizers_[name], blocks[name] = vectorizer, weights
        if not blocks:
            vectorizer._weighting.require_terms()
        return blocks

    def transform(self, X: Any) -> dict[str, sparse.csr_matrix]:
        check_is_fitted(self)
        fields = fields_of(X, self.opening)
        if missing := [name for name in self.vectorizers_ if name not in fields]:
            raise ValueError(f"these documents lack the fields {missing}")
        return {name: step.transform(fields[name]) for name, step in self.vectorizers_.items()}


def fields_of(documents: Any, opening: int = OPENING) -> pd.DataFrame:
    """A column for each field, and one for the words with which each text opens."""
    frame = pd.DataFrame(documents, dtype=object).fillna("")
    if frame.empty or not all(isinstance(name, str) for name in frame):
        raise ValueError("expected corpus.frame, or a list of {field: text} as from read_page")
    if opening and "text" in frame and "opening" not in frame:
        starts = (split_words(str(text)[: 20 * opening])[:opening] for text in frame["text"])
        frame["opening"] = [b" ".join(words).decode() for words in starts]
    return frame
