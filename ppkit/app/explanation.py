"""Why a document got its label: its score, shared out among its own words and phrases."""

import re
from functools import cache

import numpy as np
import pandas as pd
import regex
from sklearn.base import BaseEstimator

from ppkit.app.pieces import code_points, find, joined
from ppkit.app.views import MEANING
from ppkit.fast import hashing
from ppkit.text.documents import Documents
from ppkit.text.words import fold

_NOT_ASCII = re.compile(r"(?<!\S)[^\s\x80-\U0010ffff]*+\S+")
_Places = int | np.integer | np.ndarray


def explain(model: BaseEstimator, document: Documents, label: object) -> pd.DataFrame:
    scores = model.decide(document).scores
    classes = model.classes_.tolist()
    if label is not None and label not in classes:
        raise ValueError(f"the model has no class {label!r}")
    own = scores[0].argmax() if label is None else classes.index(label)
    rival = np.where(np.arange(len(classes)) == own, -np.inf, scores[0]).argmax()
    if model.several_:  # a label stands or falls alone
        rival = np.int64(-1)
    table = pulls(model, document, np.array([own]), np.array([rival]))
    rest = {"(bias)": _lead(model.intercept_[None], 0, own, rival)}
    if model.encoder is not None:
        rest["(encoder)"] = _lead(model.meanings(document) @ model.coef_[MEANING], 0, own, rival)
    table = pd.concat([table, pd.DataFrame(rest.items(), columns=["text", "weight"])])
    table = table[["text", "weight"]].reset_index(drop=True)
    table.attrs = {
        "label": classes[own],
        "rival": None if rival < 0 else classes[rival],
        "score": float(scores[0, own] - scores[0, rival] * (rival >= 0)),
    }
    return table


def pulls(
    model: BaseEstimator,
    documents: Documents,
    own: np.ndarray,
    rival: np.ndarray,
    most: tuple = (None, None),
) -> pd.DataFrame:
    """`document`, `text` and `weight`: what each phrase adds to one class's lead over another.

    `most` limits the phrases that each document keeps, for and against.
    """
    views, tables, written = model.vectorizer_.views_, [], ""
    for name in dict.fromkeys(view.field for view in views.values()):
        field, on_it = _Field(documents.field(name)), [v for v in views if views[v].field == name]
        found = [_shares(model, view, field, own, rival) for view in on_it]
        tables.append(field.phrases(*map(np.concatenate, zip(*found, strict=True))))
        tables[-1][["start", "end"]] += len(written)
        written += field.written
    table = pd.concat(tables or [_Field([""]).phrases(*np.empty((3, 0), int))])
    sums = table.groupby(["document", "key"], sort=False, as_index=False)
    table = sums.agg({"start": "first", "end": "first", "weight": "sum"})
    table = table.iloc[np.lexsort((-table["weight"], table["document"]))]
    toward = table[table["weight"] >= 0].groupby("document").head(most[0] or len(table))
    away = table[table["weight"] < 0].groupby("document").tail(most[1] or len(table))
    table = pd.concat([toward, away], ignore_index=True)
    texts = [written[start:end].strip() for start, end in table[["start", "end"]].to_numpy()]
    return table.assign(text=pd.Series(texts, dtype=object))[["document", "text", "weight"]]


def _shares(
    model: BaseEstimator, view: str, field: "_Field", own: np.ndarray, rival: np.ndarray
) -> tuple:
    """Where each known piece starts and ends, and its share of the lead."""
    vocabulary = model.vectorizer_.vocabularies_[view]
    keys, starts, ends = find(model.vectorizer_.views_[view].pieces, field.folded)
    columns = vocabulary.columns(keys)
    starts, ends, columns = starts[columns >= 0], ends[columns >= 0], columns[columns >= 0]
    rows = field.document_at[starts]
    entries = pd.factorize(rows * len(vocabulary.keys) + columns)[0]
    tf = np.bincount(entries)[entries]
    values = (1 + np.log(tf)) * vocabulary.idf[columns]
    lengths = np.sqrt(np.bincount(rows, values**2 / tf))
    leads = _lead(model.coef_[view], columns, own[rows], rival[rows])
    return starts, ends, values / lengths[rows] / tf * leads


def _lead(coef: np.ndarray, rows: _Places, own: _Places, rival: _Places) -> np.ndarray:
    if coef.shape[1] == 1:  # two classes share one SVM
        return 2.0 * (own - rival) * coef[rows, 0]
    return coef[rows, own].astype(float) - coef[rows, rival] * (rival >= 0)


class _Field:
    """A field of several documents, folded as the views see it, with the way back."""

    def __init__(self, texts: list[str]):
        self.written, _ = joined(texts)
        self.folded, ends = joined([fold(text) for text in texts])
        # The space after a text goes with the next, whose first runs of characters start there.
        self.document_at = np.repeat(np.arange(len(texts)), np.diff(ends, prepend=0))
        one_word = regex.sub(r"(?<=\w)['’](?=\w)", "x", self.folded)  # "don't" is shown whole
        _, self._starts, self._ends = hashing.tokens(*code_points(one_word), False)

    def phrases(self, starts: np.ndarray, ends: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
        """Widen each piece to whole tokens, and sum those that then coincide."""
        first = np.bincount(self._ends, minlength=len(self.folded) + 1).cumsum()[starts]
        last = np.bincount(self._starts + 1, minlength=len(self.folded) + 1).cumsum()[ends] - 1
        numbers, spans = pd.factorize(first * len(self._starts) + np.maximum(last, first))
        first, last = np.divmod(spans, max(len(self._starts), 1))
        starts, ends, (before, after) = self._starts[first], self._ends[last], self._way_back()
        return pd.DataFrame(
            {
                "document": self.document_at[starts],
                "key": hashing.span_keys(code_points(self.folded)[0], starts, ends),
                "start": before[starts],
                "end": after[ends - 1],
                "weight": np.bincount(numbers, weights),
            }
        )

    def _way_back(self) -> tuple[np.ndarray, np.ndarray]:
        """For each folded character, where the written ones that it came from start and end."""
        folded_size = cache(lambda part: len(fold(part)))

        @cache
        def parts_of(word: str) -> list[str]:
            """Its letters with their marks; but all of it, if folding joins some of those."""
            letters = regex.findall(r"\X", word)
            return letters if sum(map(folded_size, letters)) == len(fold(word)) else [word]

        sizes, folded_sizes = [1] * len(self.written), [1] * len(self.written)  # as in ASCII
        for word in _NOT_ASCII.finditer(self.written):
            place, folded_sizes[slice(*word.span())] = word.start(), [0] * len(word[0])
            for part in parts_of(word[0]):
                sizes[place], folded_sizes[place] = len(part), folded_size(part)
                place += len(part)
        starts = np.repeat(np.arange(len(sizes)), folded_sizes)
        return starts, starts + np.array(sizes)[starts]
