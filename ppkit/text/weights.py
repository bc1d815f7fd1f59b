"""Counts → weighted rows of unit length, over a vocabulary learnt from training documents."""

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.utils.sparsefuncs_fast import inplace_csr_row_normalize_l2
from sklearn.utils.validation import check_is_fitted

from ppkit.base import UnsuitableError, check_choice
from ppkit.text.inputs import OnTexts, Texts, read
from ppkit.text.terms import Counts, Terms
from ppkit.text.words import STOP_WORDS

_SMALL = 100  # with fewer training documents, the frequency cut would leave too few terms
_IDF = {
    "ltc": lambda n, df: np.log(n / df),  # paper 1, with 1 + ln tf
    "tfidf": lambda n, df: np.log(n / df + 0.01),  # paper 2, with tf
    "smooth": lambda n, df: np.log((n + 1) / (df + 1)) + 1,  # the views', with 1 + ln tf
}


@dataclass(eq=False)
class Vocabulary:
    keys: np.ndarray
    idf: np.ndarray
    weighting: str

    @classmethod
    def of(
        cls, counts: Counts, weighting: str, min_df: int | np.ndarray, dtype: type = float
    ) -> Self:
        df = np.bincount(counts.matrix.indices, minlength=len(counts.keys))
        kept = np.flatnonzero(df >= min_df)
        kept = kept[np.argsort(counts.keys[kept])]
        if weighting == "smooth":  # the views are wide; side by side, common pieces stay in cache
            kept = kept[np.argsort(-df[kept], kind="stable")]
        idf = _IDF[weighting](counts.matrix.shape[0], df[kept])
        return cls(counts.keys[kept], idf.astype(dtype), weighting)

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.keys, dtype=self.keys.dtype)

    def columns(self, keys: np.ndarray) -> np.ndarray:
        """Each key's column, or −1."""
        return self._index.get_indexer(pd.Index(keys, dtype=self.keys.dtype)).astype(np.int32)

    def weigh(self, counts: Counts) -> sparse.csr_matrix:
        matrix = counts.matrix
        columns = self.columns(counts.keys)[matrix.indices]
        values = matrix.data.astype(self.idf.dtype)
        if self.weighting != "tfidf":
            values = 1 + np.log(values)
        values *= np.append(self.idf, self.idf.dtype.type(0))[columns]  # unknown pieces weigh 0
        shape = (matrix.shape[0], len(self.keys))
        weights = sparse.csr_matrix((values, columns.clip(0), matrix.indptr.copy()), shape)
        weights.eliminate_zeros()
        inplace_csr_row_normalize_l2(weights)
        if self.weighting == "smooth":
            return weights
        return weights.tocsc().tocsr()  # sorts each row in linear time


@dataclass(repr=False, eq=False)
class TextVectorizer(TransformerMixin, OnTexts, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Texts → a sparse matrix of term weights, in rows of unit length.

    Scripts without spaces are divided and English words stemmed, with no language option.

    Parameters
    ----------
    weighting : "ltc" (the default, paper 1), (1 + ln tf) · ln(N / df); or "tfidf" (paper 2),
        tf · ln(N / df + 0.01).
    min_df : a term must be in this many training documents, 3. "auto" is 1 below 100 documents.
    stop_words : True (the default) drops English and Chinese words of grammar; or False, or a list.
    stem : take Porter stems; True.

    Attributes
    ----------
    terms_, idf_ : one for each column. `words_` has the commonest real word for each term.

    Examples
    --------
    >>> TextVectorizer(min_df=1).fit(["The apples", "no gateway"]).words_.tolist()
    ['apples', 'gateway', 'no']
    """

    weighting: str = "ltc"
    min_df: int | str = 3
    _: KW_ONLY
    stop_words: bool | Collection[str] | None = True
    stem: bool = True

    def pieces(self) -> Terms:
        if isinstance(self.stop_words, str):
            raise ValueError("stop_words must be True, False or a list of words")
        stop = STOP_WORDS if self.stop_words is True else frozenset(self.stop_words or ())
        return Terms(stop, self.stem)

    def vocabulary(self, counts: Counts, needed: bool = True) -> Vocabulary:
        check_choice("weighting", self.weighting, ("ltc", "tfidf"))
        cut = self.min_df
        if cut == "auto":
            cut = 3 if counts.matrix.shape[0] >= _SMALL else 1
        if not isinstance(cut, Integral) or int(cut) < 1:
            raise ValueError(f"min_df must be a whole number of documents, not {self.min_df!r}")
        vocabulary = Vocabulary.of(counts, self.weighting, int(cut))
        if needed and not len(vocabulary.keys):
            raise UnsuitableError(
                f"no term, stop words aside, is in at least {cut} training documents (min_df)"
            )
        return vocabulary

    def count(self, X: Texts) -> Counts:
        return read(X)[0].counts(self.pieces())

    def fit(self, X: Texts, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Texts, y: object = None) -> sparse.csr_matrix:
        counts = self.count(self.read_training(X))
        self._vocabulary = self.vocabulary(counts)
        self.terms_, self.idf_ = self._vocabulary.keys, self._vocabulary.idf
        self.words_ = np.asarray(counts.spellings)[pd.Index(counts.keys).get_indexer(self.terms_)]
        return self._vocabulary.weigh(counts)

    def transform(self, X: Texts) -> sparse.csr_matrix:
        check_is_fitted(self)
        return self._vocabulary.weigh(self.count(self.read_new(X)))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        check_is_fitted(self)
        return self.terms_.copy()
