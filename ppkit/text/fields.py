"""Documents → several blocks of columns, each of which gets its own kernel."""

from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ppkit.base import UnsuitableError
from ppkit.text.documents import OPENING, Documents
from ppkit.text.inputs import OnTexts, Texts, read
from ppkit.text.terms import Counts, Pieces
from ppkit.text.weights import TextVectorizer, Vocabulary

T = TypeVar("T")
Blocks = dict[str, sparse.csr_matrix]


class View(NamedTuple):
    """One field of the documents, or their first `opening` words, cut into one kind of pieces."""

    pieces: Pieces
    field: str = "text"
    opening: int = OPENING


class BlockVectorizer(TransformerMixin, OnTexts, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A subclass says which views there are, and how each is weighted. Empty ones are left out."""

    def offered(self, documents: Documents) -> dict[str, View]:
        raise NotImplementedError

    def vocabulary(self, view: View, counts: Counts, documents: Documents) -> Vocabulary:
        raise NotImplementedError

    def count(self, X: Texts) -> dict[str, Counts]:
        documents = read(X)[0]
        views = self.offered(documents)
        return _for_each(views, lambda name: documents.counts(*views[name]))

    def fit(self, X: Texts, y: object = None) -> Self:
        self.fit_blocks(X)
        return self

    def fit_blocks(self, X: Texts) -> Blocks:
        documents = self.read_training(X)
        views = self.offered(documents)

        def learn(name: str) -> tuple[Vocabulary, sparse.csr_matrix | None]:
            counts = documents.counts(*views[name])
            vocabulary = self.vocabulary(views[name], counts, documents)
            return vocabulary, vocabulary.weigh(counts) if len(vocabulary.keys) else None

        learnt = _for_each(views, learn)
        blocks = {name: block for name, (_, block) in learnt.items() if block is not None}
        if views and not blocks:
            raise UnsuitableError("the training documents are all empty, or share no term")
        self.views_ = {name: views[name] for name in blocks}
        self.vocabularies_ = {name: learnt[name][0] for name in blocks}
        return blocks

    def blocks(self, X: Texts) -> Blocks:
        check_is_fitted(self)
        documents = self.read_new(X)

        def weigh(name: str) -> sparse.csr_matrix:
            return self.vocabularies_[name].weigh(documents.counts(*self.views_[name]))

        return _for_each(self.views_, weigh)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """The view and the piece of each column: a term as it is, any other as its hash."""
        check_is_fitted(self)
        keys = {name: vocabulary.keys for name, vocabulary in self.vocabularies_.items()}
        return np.array([f"{name}: {key}" for name in keys for key in keys[name]], dtype=object)


@dataclass(repr=False, eq=False)
class FieldVectorizer(BlockVectorizer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Documents in fields → {field: term matrix}, which `GMKLClassifier` takes as named blocks.

    The input is `corpus.frame`, or a list of {field: text}. The first `opening` words, 40, become
    a further field. Each field is weighted as by `vectorizer`; one with no terms is left out.
    """

    vectorizer: TextVectorizer | None = None
    opening: int = OPENING

    def offered(self, documents: Documents) -> dict[str, View]:
        terms = (self.vectorizer or TextVectorizer()).pieces()
        names = [*documents.fields, "opening"] if self.opening else documents.fields
        return {name: View(terms, name, self.opening) for name in names}

    def vocabulary(self, view: View, counts: Counts, documents: Documents) -> Vocabulary:
        return (self.vectorizer or TextVectorizer()).vocabulary(counts, view.field == "text")

    def fit_transform(self, X: Texts, y: object = None) -> Blocks:
        return self.fit_blocks(X)

    def transform(self, X: Texts) -> Blocks:
        check_is_fitted(self)
        documents = self.read_new(X)
        if missing := [name for name in self.views_ if name not in self.offered(documents)]:
            raise ValueError(f"these documents lack the fields {missing}")
        return self.blocks(documents)


def side_by_side(blocks: Mapping[str, sparse.csr_matrix]) -> sparse.csr_matrix:
    return sparse.hstack(list(blocks.values()), "csr")


def _for_each(views: Collection[str], work: Callable[[str], T]) -> dict[str, T]:
    """Two at a time: terms wait on Python's lock, and other pieces mostly do not."""
    with ThreadPoolExecutor(2) as pool:
        return dict(zip(views, pool.map(work, views), strict=True))
