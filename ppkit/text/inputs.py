"""An estimator's input → `Documents`. Once it is fitted, it reads only the columns it read then."""

from collections.abc import Iterable, Mapping
from typing import Protocol, TypeAlias, runtime_checkable

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from ppkit.text.documents import Documents
from ppkit.text.words import fold


@runtime_checkable
class Loaded(Protocol):
    """Such as a `Corpus`."""

    texts: list[str]
    fields: dict[str, list[str]]
    text_columns: list[str]  # of the table that the fields came from, if there was one


Texts: TypeAlias = Iterable[str] | Iterable[Mapping[str, str]] | Loaded | pd.DataFrame
Sources: TypeAlias = dict[str, str]  # for each field, the column that it comes from
_NO_COLUMN = {"text": ""}  # plain texts


class OnTexts(BaseEstimator):
    def count(self, X: Texts) -> object:
        """The step that learns nothing. `Documents` keep its result, for all folds to share."""

    def read_training(self, X: Texts) -> Documents:
        documents, self.sources_ = read(X)
        return documents

    def read_new(self, X: Texts) -> Documents:
        return read(X, self.sources_)[0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def read(given: Texts, fitted: Sources | None = None) -> tuple[Documents, Sources]:
    """From texts, a Corpus, a DataFrame of fields, or a list of {field: text}."""
    if isinstance(given, Documents):
        return given, {name: name for name in given.fields}
    if isinstance(given, pd.DataFrame | Mapping):
        return _read_columns(pd.DataFrame(given, dtype=object), fitted)
    if isinstance(given, Loaded):
        fields = given.fields or {"text": given.texts}
        columns = given.text_columns or list(given.fields) or [""]
        if fitted and set(map(_key, columns)) == set(map(_key, fitted.values())):
            return _read_columns(
                pd.DataFrame(dict(zip(columns, fields.values(), strict=True))), fitted
            )
        return Documents({"text": given.texts} | fields), dict(zip(fields, columns, strict=True))
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise ValueError(f"expected a list of texts, got one {type(given).__name__}")
    items: list = list(given.astype(object).fillna("") if isinstance(given, pd.Series) else given)
    if not any(isinstance(item, Mapping) for item in items[:1]):
        return Documents({"text": _checked(items, "the list")}), dict(_NO_COLUMN)
    spelling: dict[str, str] = {}  # records may differ in their keys' letter case
    records = [
        {spelling.setdefault(_key(name), name): text for name, text in dict(item).items()}
        for item in items
    ]
    return _read_columns(pd.DataFrame(records, dtype=object), fitted, of_records=True)


def _read_columns(
    frame: pd.DataFrame, fitted: Sources | None, of_records: bool = False
) -> tuple[Documents, Sources]:
    """A record may lack a field, which is then empty. A table may not."""
    names = {_key(name): name for name in frame}
    sources = {str(name): str(name) for name in frame}
    if len(sources) == 1 and (fitted == _NO_COLUMN or not (fitted or of_records)):
        sources = {"text": str(frame.columns[0])}
    elif fitted:
        by_column = "main text" not in frame and set(map(_key, fitted.values())) <= set(names)
        by_field = set(fitted) <= set(frame) and not by_column  # as `corpus.frame` names them
        sources = {field: field if by_field else name or field for field, name in fitted.items()}
        found = {field: column for field, column in sources.items() if _key(column) in names}
        if not found and fitted == _NO_COLUMN:
            raise ValueError("it was fitted on plain texts, so give it one column, not a table")
        if not found or (found != sources and not of_records):
            missing = [column for field, column in sources.items() if field not in found]
            raise ValueError(f"these documents lack the columns {missing}, on which it was fitted")
        sources = found
    cells = {name: frame[names[_key(name)]].fillna("").tolist() for name in sources.values()}
    return Documents(
        {field: _checked(cells[name], name) for field, name in sources.items()}
    ), sources


def _key(name: object) -> str:
    return " ".join(fold(str(name)).replace("_", " ").split())


def _checked(texts: list, source: str) -> list[str]:
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(f"document {number} of {source} is {text!r:.40}, not text")
    return texts
