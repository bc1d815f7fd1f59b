"""A table as rows of text, and what can be asked of its cells. A blank row is an empty list."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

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
    """A cell that held a list or a record."""


def collect(name: str, rows: Iterable[Iterable[object]]) -> Rows:
    """The rows as text, within the limits."""
    kept, size, filled = [], 0, 0
    for values in rows:
        kept.append(row := [_cell(value) for value in values])
        size += sum(map(len, row)) + len(row) + 1
        filled += any(row)
        check_limit(name, filled - 1, "documents")
        check_limit(name, len(kept), "rows")
        check_limit(name, max(map(len, row), default=0), "bytes in one document")
        check_limit(name, size, "bytes")
    return kept


def _cell(value: object) -> str:
    if isinstance(value, list | dict | np.ndarray):
        return Nested(value)
    return "" if value is None else str(value)


def column_key(name: str) -> str:
    """A column's name without its letter case, width and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def mean_words(cells: Sequence[str]) -> float:
    """In a script without spaces, two characters count as a word."""
    filled = [cell[:2000] for cell in cells[:1000] if cell.strip()]
    words = re.findall(rf"[{NO_SPACES}]{{1,2}}|[^\W\d_{NO_SPACES}]+", " ".join(filled))
    return len(words) / max(len(filled), 1)


def is_prose(cells: Sequence[str], words: int = 3) -> bool:
    return mean_words(cells) >= words


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)
