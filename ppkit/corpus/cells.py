"""A table as rows of text, and what can be asked of its cells. A blank row is an empty list."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ppkit.corpus.decoding import text_of
from ppkit.corpus.limits import check_limit
from ppkit.text.words import NO_SPACES

WITH_PANDAS = "read it with pandas, and pass a DataFrame with the columns text and label"

Rows = list[list[str]]


class Table(NamedTuple):
    name: str
    header: list[str]
    rows: Rows
    ids: Sequence[str] = ()
    notes: Sequence[str] = ()
    headless: bool = False


class Nested(str):
    """A cell that held a list or a record. A list of plain values may be `labels`."""

    labels: list[str]


class Binary(str):
    """A cell that held bytes which are not text."""


def collect(name: str, rows: Iterable[Iterable[object]], encoding: str | None = None) -> Rows:
    """The rows as text, within the limits."""
    kept, size, documents = [], 0, -1  # one row may be the header
    for values in rows:
        row = [value if type(value) is str else _cell(value, encoding) for value in values]
        kept.append(row)
        size += sum(map(len, row)) + len(row) + 1
        documents += any(row)
        check_limit(name, documents, "documents")
        check_limit(name, len(kept), "rows")
        check_limit(name, max(map(len, row), default=0), "bytes in one document")
        check_limit(name, size, "bytes")
    return kept


def _cell(value: object, encoding: str | None) -> str:
    if isinstance(value, list | tuple | set | dict | np.ndarray):
        cell = Nested(value)
        if not isinstance(value, dict) and all(map(np.isscalar, value)):
            cell.labels = list(map(str, value))
        return cell
    if isinstance(value, bytes):
        text = text_of(value, encoding)
        return Binary("(binary)") if text is None else text
    return "" if value is None else str(value)


def column_key(name: str) -> str:
    """A column's name without its letter case, width and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def mean_words(cells: Sequence[str]) -> float:
    """In a script without spaces, two characters count as a word."""
    sample = [cell[:2000] for cell in cells[:1000] if cell.strip()]
    words = re.findall(rf"[{NO_SPACES}]{{1,2}}|[^\W\d_{NO_SPACES}]+", " ".join(sample))
    return len(words) / max(len(sample), 1)


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)
