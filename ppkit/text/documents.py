"""Texts that remember what was counted in them, so that all folds share one count."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
import pandas as pd

from ppkit.text.terms import Counts, Pieces
from ppkit.text.words import NO_SPACES, fold

OPENING = 40  # words: a document tends to say early what it is


@runtime_checkable
class WithFields(Protocol):
    """Such as a `Corpus`."""

    texts: list[str]
    fields: dict[str, list[str]]


Texts: TypeAlias = Iterable[str] | Iterable[Mapping[str, str]] | WithFields | pd.DataFrame


class Documents(list[str]):
    """A list of texts, as any estimator may take it. ppkit's own also use its fields and counts."""

    def __init__(self, fields: Mapping[str, list[str]], whole: "Documents | None" = None):
        super().__init__(fields["text"])
        self.fields, self._whole, self._rows = dict(fields), whole, np.arange(len(self))
        self._kept: dict = {}

    @classmethod
    def of(cls, given: Any) -> "Documents":
        """From texts, a Corpus, a DataFrame of fields, or a list of {field: text}."""
        if isinstance(given, cls):
            return given
        if isinstance(given, WithFields) and not isinstance(given, pd.DataFrame):
            return cls({"text": given.texts, **given.fields})
        if isinstance(given, str | bytes) or not isinstance(given, Iterable):
            raise ValueError(f"expected a list of texts, got one {type(given).__name__}")
        if not isinstance(given, pd.DataFrame | Mapping):
            given = list(given)
            if not any(isinstance(document, Mapping) for document in given[:1]):
                return cls({"text": _checked(given)})
        frame = pd.DataFrame(given, dtype=object).fillna("")
        fields = {str(name): _checked(frame[name].tolist()) for name in frame}
        if "text" not in fields:
            sums = ["\n".join(filter(None, row)) for row in zip(*fields.values(), strict=True)]
            lone_column = len(fields) == 1 and isinstance(given, pd.DataFrame)
            fields = {"text": sums} | ({} if lone_column else fields)
        return cls(fields)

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
    return text[: re.compile(rf"(?:{word}){{0,{words}}}").match(text, 0, 20 * words).end()]  # type: ignore[union-attr]


def _checked(texts: list) -> list[str]:
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(f"document {number} is {text!r:.40}, not text")
    return texts
