"""Views: several descriptions of one text, each of which gets its own kernel."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ppkit.base import OnTexts, UnsuitableError
from ppkit.text.documents import OPENING, Documents
from ppkit.text.pieces import Characters, Counts, Pieces, Terms, Words
from ppkit.text.weights import Vocabulary

PIECES: dict[str, Pieces] = {"terms": Terms(), "words": Words(), "characters": Characters()}
_FEW = 100  # with fewer documents, even a run of characters that only one holds is kept


class View(NamedTuple):
    pieces: str
    field: str = "text"


@dataclass(repr=False, eq=False)
class ViewVectorizer(TransformerMixin, OnTexts, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Texts or fields → their views side by side, each in rows of unit length.

    The views are the papers' "terms"; "words" and their pairs; runs of "characters"; the terms of
    each field; and, for long texts, the words of the "opening". `views` chooses among them.
    With `lean`, long texts get no words or characters, which are slow and add little to a map.
    """

    views: list[str] | None = None
    lean: bool = False

    def count(self, X: Any) -> dict[str, Counts]:
        return _count(documents := Documents.of(X), self._offered(documents))

    def fit(self, X: Any, y: object = None) -> Self:
        self.fit_blocks(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> sparse.csr_matrix:
        return sparse.hstack(list(self.fit_blocks(X).values()), "csr")

    def transform(self, X: Any) -> sparse.csr_matrix:
        return sparse.hstack(list(self.blocks(X).values()), "csr")

    def fit_blocks(self, X: Any) -> dict[str, sparse.csr_matrix]:
        documents, blocks = Documents.of(X), {}
        self.views_: dict[str, View] = {}
        self.vocabularies_: dict[str, Vocabulary] = {}
        views = self._offered(documents)
        for name, counts in _count(documents, views).items():
            view = views[name]
            cut = 2 if view.pieces == "characters" and len(documents) >= _FEW else 1
            vocabulary = Vocabulary.of(counts, "smooth", cut, np.float32)
            if len(vocabulary.keys):
                self.views_[name], self.vocabularies_[name] = view, vocabulary
                blocks[name] = vocabulary.weigh(counts)
        if not blocks and self.views != []:
            raise UnsuitableError("the training documents are all empty")
        return blocks

    def blocks(self, X: Any) -> dict[str, sparse.csr_matrix]:
        check_is_fitted(self)
        counted = _count(Documents.of(X), self.views_)
        return {name: self.vocabularies_[name].weigh(counts) for name, counts in counted.items()}

    def telling(self, view: str) -> np.ndarray:
        """Which of a view's pieces are enough to go on: not punctuation, nor a few letters."""
        keys = self.vocabularies_[view].keys
        return np.ones(len(keys), np.float32) if keys.dtype == object else (keys & 1).astype("f4")

    def _offered(self, documents: Documents) -> dict[str, View]:
        views = {name: View(name) for name in PIECES}
        for field in documents.fields:
            if field != "text":
                name = f"{field} field" if field in (*PIECES, "meaning") else field
                views[name] = View("terms", field)
        sizes = [len(text[:1000].encode(errors="ignore")) for text in documents[:1000]]
        if np.median(sizes or 0) > 8 * OPENING or "opening" in (self.views or ()):
            views["opening"] = View("words", "opening")
            if self.lean:
                del views["words"], views["characters"]
        if self.views is None:
            return views
        if set(self.views) - set(views):
            raise ValueError(f"views must be among {', '.join(views)}; got {self.views!r}")
        return {name: views[name] for name in self.views}


def _count(documents: Documents, views: dict[str, View]) -> dict[str, Counts]:
    """Two at a time: the terms wait on Python's lock, and the others mostly do not."""
    with ThreadPoolExecutor(2) as pool:
        counted = pool.map(lambda v: documents.counts(PIECES[v.pieces], v.field), views.values())
        return dict(zip(views, counted, strict=True))
