"""A corpus counted once, and its division into training and held-out documents."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MultiLabelBinarizer

from ppkit.base import Labels, Matrix, are_lists, checked, rarest_labels
from ppkit.corpus import Corpus, Source, load_corpus
from ppkit.text.documents import Documents
from ppkit.text.inputs import OnTexts, read
from ppkit.text.weights import TextVectorizer

_BUNDLES = 2000  # scikit-learn deals groups one at a time, so lone documents go in bundles


class Split(NamedTuple):
    number: int
    seed: int
    train: np.ndarray
    test: np.ndarray


class Fold(NamedTuple):
    """One split's training and held-out documents: as texts, or as terms with a word for each."""

    X: Matrix
    y: Labels
    X_new: Matrix
    y_new: Labels
    words: np.ndarray = np.empty(0)


@dataclass(eq=False)
class Dataset:
    documents: Documents
    labels: np.ndarray
    groups: np.ndarray  # documents with the same number share a fold
    digest: str

    @classmethod
    def of(cls, corpus: Corpus, groups: np.ndarray | None = None) -> "Dataset":
        """By default only exact copies are grouped, which is the papers' protocol."""
        labels = corpus.require_classes()
        if corpus.several and groups is None:  # only `evaluate` brings groups of its own
            raise ValueError("the papers' methods need one label for each document, not several")
        groups = exact_copies(corpus.texts) if groups is None else groups
        return cls(read(corpus)[0], labels, groups, corpus.digest())

    @cached_property
    def strata(self) -> np.ndarray:
        """What the folds share evenly: each document's class, or of several labels its rarest."""
        if not are_lists(self.labels):
            return self.labels
        return rarest_labels(MultiLabelBinarizer().fit_transform(self.labels) > 0)

    def count_for(self, *models: BaseEstimator) -> None:
        """Do now, for all folds and workers, what these models would count in each."""
        for model in models:
            first = model[0] if isinstance(model, Pipeline) else model
            if isinstance(first, OnTexts):
                first.count(self.documents)

    def texts(self, split: Split) -> Fold:
        known, new = self.documents.take(split.train), self.documents.take(split.test)
        return Fold(known, self.labels[split.train], new, self.labels[split.test])

    def weighted(self, split: Split, weighting: str = "ltc") -> Fold:
        """The first step of every method on terms, for those that share it."""
        known, y, new, y_new, _ = self.texts(split)
        vectorizer = TextVectorizer(weighting, "auto")
        X = vectorizer.fit_transform(known)
        return Fold(X, y, vectorizer.transform(new), y_new, vectorizer.words_)

    def folds(self, n: int, seed: int) -> list[Split]:
        """Stratified folds: fewer than n if there are fewer groups."""
        rng, sizes = np.random.default_rng(seed), np.bincount(self.groups)
        if not 2 <= n <= len(self.strata):
            raise ValueError(f"folds must be from 2 to the {len(self.strata)} documents, not {n}")
        if (n := min(n, len(sizes))) < 2:
            raise ValueError("no document can be held out: all are copies or of one group")
        groups, alone = rng.permutation(len(sizes))[self.groups], sizes[self.groups] == 1
        for label in np.unique(self.strata):
            lone = rng.permutation(np.flatnonzero(alone & (self.strata == label)))
            bundle = max(1, min(len(self.strata) // _BUNDLES, len(lone) // (20 * n)))
            whole = max(len(lone) // (bundle * n) - 2, 0) * bundle * n  # the rest even the folds
            groups[lone[:whole]] = groups[lone[:whole:bundle]].repeat(bundle)
        strata = self.strata if max(Counter(self.strata).values()) >= n else np.zeros(len(groups))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of rare classes
            parts = list(StratifiedGroupKFold(n).split(groups, strata, groups))
        for train, _ in parts:
            if len(left := np.unique(self.strata[train])) < 2:
                raise ValueError(
                    f"one fold would train on the class {left[0]} alone: the other classes have "
                    "too few documents that are not copies or of one group"
                )
        return [Split(i, seed, *part) for i, part in enumerate(parts) if len(part[1])]

    def splits(self, n: int, train_size: int, seed: int) -> list[Split]:
        """Random stratified splits with `train_size` training documents."""
        classes, codes = np.unique(self.strata, return_inverse=True)
        if n < 1 or not len(classes) <= train_size < len(codes):
            raise ValueError(
                f"the training size must be from {len(classes)}, one for each class, to "
                f"{len(codes) - 1}, not {train_size}"
            )
        _, firsts, sizes = np.unique(self.groups, return_index=True, return_counts=True)
        splits, class_sizes = [], np.bincount(codes)
        for number in range(n):
            # Each class's first group comes first; then the classes advance in proportion.
            seen, progress = np.zeros(len(classes)), np.empty(len(sizes))
            for group in np.random.default_rng([seed, number]).permutation(len(sizes)):
                code = codes[firsts[group]]
                progress[group] = seen[code] and (seen[code] + 0.5) / class_sizes[code]
                seen[code] += sizes[group]
            chosen, room = np.zeros(len(sizes), bool), train_size
            for group in np.argsort(progress, kind="stable"):
                if sizes[group] <= room:
                    chosen[group], room = True, room - sizes[group]
            trains = chosen[self.groups]
            splits.append(Split(number, seed, np.flatnonzero(trains), np.flatnonzero(~trains)))
        return splits


@dataclass(eq=False)
class TableDataset(Dataset):
    """Rows of numbers in place of documents."""

    table: Matrix

    @classmethod
    def of_table(cls, X: Matrix, y: Labels) -> "TableDataset":
        X, y = checked(X, y)
        return cls(Documents({"text": []}), y, np.arange(len(y)), joblib.hash((X, y)), X)

    def weighted(self, split: Split, weighting: str = "") -> Fold:
        X, y = self.table, self.labels
        return Fold(X[split.train], y[split.train], X[split.test], y[split.test])


def exact_copies(texts: Sequence[str]) -> np.ndarray:
    """A group number for each text. Empty ones are not copies."""
    return pd.factorize(np.array([text or i for i, text in enumerate(texts)], dtype=object))[0]


def one_fold(corpus: Source, folds: int = 5, seed: int = 0, weighting: str = "ltc") -> Fold:
    """X, y, X_new, y_new and the words, with one of so many folds held out."""
    data = Dataset.of(load_corpus(corpus))
    return data.weighted(data.folds(folds, seed)[0], weighting)
