"""Texts that remember what was counted in them, so that all folds share one count."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ppkit.text.terms import Counts, Pieces
from ppkit.text.words import NO_SPACES, fold

OPENING = 40  # words: a document tends to say early what it is


class Documents(list[str]):
    """A list of texts, as any estimator may take it. ppkit's own also use its fields and counts.

    Like an array, it has a shape and takes an array of rows, so scikit-learn's folds keep both.
    """

    def __init__(self, fields: Mapping[str, list[str]], whole: "Documents | None" = None):
        if "text" not in fields:
            rows = zip(*fields.values(), strict=True)
            fields = {"text": ["\n".join(filter(None, row)) for row in rows], **fields}
        super().__init__(fields["text"])
        self.fields, self._whole, self._rows = dict(fields), whole, np.arange(len(self))
        self._kept: dict = {}

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple | list | np.ndarray):
            return self.take(np.arange(len(self))[key])
        return super().__getitem__(key)

    def take(self, rows: np.ndarray) -> "Documents":
        fields = {name: [texts[i] for i in rows.tolist()] for name, texts in self.fields.items()}
        part = Documents(fields, self if self._whole is None else self._whole)
        part._rows = self._rows[rows]
        return part

    def part(self, rows: slice) -> "Documents":
        """Some of the documents. Unless they were counted already, they are counted alone."""
        part = self.take(np.arange(len(self))[rows])
        return part if self._kept or self._whole is not None else Documents(part.fields)

    def field(self, name: str, opening: int = OPENING) -> list[str]:
        """A field's texts; a document that lacks the field has it empty."""
        if name == "opening" and name not in self.fields:
            return [_opening(text, opening) for text in self]
        return self.fields.get(name) or [""] * len(self)

    def counts(self, pieces: Pieces, field: str = "text", opening: int = OPENING) -> Counts:
        def count(whole: Documents) -> Counts:
            return pieces.count([fold(text) for text in whole.field(field, opening)])

        counts = self._once((pieces, field, opening), count)
        return counts if self._whole is None else counts._replace(matrix=counts.matrix[self._rows])

    def rows(self, key: object, compute: Callable[[list[str]], np.ndarray]) -> np.ndarray:
        """Anything else that has a row for each text, and learns nothing."""
        return self._once(key, compute)[self._rows]

    def _once(self, key: object, compute: Callable[["Documents"], Any]) -> Any:
        whole = self if self._whole is None else self._whole
        if key not in whole._kept:
            whole._kept[key] = compute(whole)
        return whole._kept[key]


def _opening(text: str, words: int) -> str:
    """In a script without spaces, two characters count as a word."""
    word = rf"\s*+(?:[{NO_SPACES}]{{1,2}}+|[^\s{NO_SPACES}]++)"
    start = re.compile(rf"(?:{word}){{0,{words}}}").match(text, 0, 20 * words)
    return start[0] if start else ""
