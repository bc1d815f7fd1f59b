"""Views: several descriptions of one text, each of which gets its own kernel."""

from collections.abc import Callable, Collection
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

    def counted(self, documents: Documents) -> Counts:
        return documents.counts(PIECES[self.pieces], self.field)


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
        views = self._offered(documents := Documents.of(X))
        return _for_each(views, lambda name: views[name].counted(documents))

    def fit(self, X: Any, y: object = None) -> Self:
        self.fit_blocks(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> sparse.csr_matrix:
        return sparse.hstack(list(self.fit_blocks(X).values()), "csr")

    def transform(self, X: Any) -> sparse.csr_matrix:
        return sparse.hstack(list(self.blocks(X).values()), "csr")

    def fit_blocks(self, X: Any) -> dict[str, sparse.csr_matrix]:
        views = self._offered(documents := Documents.of(X))

        def learn(name: str) -> tuple[Vocabulary, Any]:
            cut = 2 if views[name].pieces == "characters" and len(documents) >= _FEW else 1
            counts = views[name].counted(documents)
            vocabulary = Vocabulary.of(counts, "smooth", cut, np.float32)
            return vocabulary, vocabulary.weigh(counts) if len(vocabulary.keys) else None

        learnt = _for_each(views, learn)
        blocks = {name: block for name, (_, block) in learnt.items() if block is not None}
        if not blocks and self.views != []:
            raise UnsuitableError("the training documents are all empty")
        self.views_ = {name: views[name] for name in blocks}
        self.vocabularies_ = {name: learnt[name][0] for name in blocks}
        return blocks

    def blocks(self, X: Any) -> dict[str, sparse.csr_matrix]:
        check_is_fitted(self)
        documents, views, vocabularies = Documents.of(X), self.views_, self.vocabularies_
        return _for_each(views, lambda v: vocabularies[v].weigh(views[v].counted(documents)))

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


def _for_each(views: Collection[str], work: Callable[[str], Any]) -> dict[str, Any]:
    """Two at a time: the terms wait on Python's lock, and the others mostly do not."""
    with ThreadPoolExecutor(2) as pool:
        return dict(zip(views, pool.map(work, views), strict=True))
