"""Views: several descriptions of one text, each of which gets its own kernel."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from ppkit.app.pieces import PIECES, SHORT_RUNS, Characters
from ppkit.fast.hashing import is_telling
from ppkit.text.documents import OPENING, Documents
from ppkit.text.fields import BlockVectorizer, View, side_by_side
from ppkit.text.inputs import Texts
from ppkit.text.terms import Counts
from ppkit.text.weights import Vocabulary
from ppkit.text.words import fold

MEANING = "meaning"  # the encoder's view
_FEW = 100  # with fewer documents, even a run of characters that only one holds is kept
_COMMON = 5  # documents; fewer may be one message and the replies that quote it
_LONG_NUMBER = re.compile(r"\d(?:[\s./-]?\d){5,}")  # such as a card's, however it is spaced


@dataclass(repr=False, eq=False)
class ViewVectorizer(BlockVectorizer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Texts or fields → their views side by side, each in rows of unit length.

    The views are the papers' "terms"; "words" and their pairs; runs of "characters"; the terms of
    each field; and, for long texts, the words of the "opening". `views` chooses among them.
    With `lean`, long texts get no words or characters, which are slow and add little to a map.
    """

    views: list[str] | None = None
    lean: bool = False

    def offered(self, documents: Documents) -> dict[str, View]:
        views = {name: View(pieces) for name, pieces in PIECES.items()}
        for field in documents.fields:
            if field != "text":
                name = f"{field} field" if field in (*PIECES, MEANING) else field
                views[name] = View(PIECES["terms"], field)
        sizes = [len(text[:1000].encode(errors="ignore")) for text in documents[:1000]]
        if np.median(sizes or 0) > 8 * OPENING or "opening" in (self.views or ()):
            views["opening"] = View(PIECES["words"], "opening")
            views["characters"] = View(SHORT_RUNS)
            if self.lean:
                del views["words"], views["characters"]
        if self.views is None:
            return views
        if set(self.views) - set(views):
            raise ValueError(f"views must be among {', '.join(views)}; got {self.views!r}")
        return {name: views[name] for name in self.views}

    def vocabulary(self, view: View, counts: Counts, documents: Documents) -> Vocabulary:
        """A piece seen only in or beside long numbers may be private, unless it is common."""
        many_runs = isinstance(view.pieces, Characters) and len(documents) >= _FEW
        least = np.full(len(counts.keys), 2 if many_runs else 1)
        numbers = list(filter(None, documents.rows("long numbers", _around_long_numbers)))
        if numbers and view.pieces != PIECES["terms"]:  # terms hold no digits
            near = view.pieces.count(numbers)
            holders = pd.Series(near.matrix.getnnz(axis=0), near.keys).reindex(counts.keys)
            least = np.fmax(least, np.minimum(holders.to_numpy() + 1, _COMMON))
        return Vocabulary.of(counts, "smooth", least, np.float32)

    def fit_transform(self, X: Texts, y: object = None) -> sparse.csr_matrix:
        return side_by_side(self.fit_blocks(X))

    def transform(self, X: Texts) -> sparse.csr_matrix:
        return side_by_side(self.blocks(X))

    def telling(self, view: str) -> np.ndarray:
        """1 for each of a view's pieces that is enough to go on: not a comma, nor a few letters."""
        keys = self.vocabularies_[view].keys
        return np.float32(np.ones(len(keys)) if keys.dtype == object else is_telling(keys))  # type: ignore[return-value]


def _around_long_numbers(texts: list[str]) -> np.ndarray:
    """For each text, its long numbers with a few words on either side."""

    def around(text: str) -> str:
        spans = (number.span() for number in _LONG_NUMBER.finditer(text))
        return " ".join(text[max(start - 40, 0) : end + 40] for start, end in spans)

    return np.array([around(fold(text)) for text in texts], dtype=object)
