"""A corpus counted once, and its division into training and held-out documents."""

import warnings
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold

from ppkit.corpus import Corpus, Source, load_corpus
from ppkit.models.methods import count_once
from ppkit.studies.copies import exact_copies
from ppkit.text import Documents, TextVectorizer

_BUNDLES = 2000  # scikit-learn deals groups one at a time, so lone documents go in bundles


class Split(NamedTuple):
    number: int
    seed: int
    train: np.ndarray
    test: np.ndarray


class Fold(NamedTuple):
    """One split as term matrices and labels, with a word for each column."""

    X: sparse.csr_matrix
    y: np.ndarray
    X_new: sparse.csr_matrix
    y_new: np.ndarray
    words: np.ndarray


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
        groups = exact_copies(corpus.texts) if groups is None else groups
        return cls(Documents.of(corpus), labels, groups, corpus.digest())

    def count_for(self, *models: Any) -> None:
        for model in models:
            count_once(self.documents, model)

    def fit(self, model: Any, split: Split) -> Any:
        """A copy of the model, which has seen the training documents and nothing else."""
        return clone(model).fit(self.documents.take(split.train), self.labels[split.train])

    def weighted(self, split: Split, weighting: str = "ltc") -> Fold:
        """The first step of every method on terms, for those that share it."""
        vectorizer = TextVectorizer(weighting, "auto")
        X = vectorizer.fit_transform(self.documents.take(split.train))
        X_new = vectorizer.transform(self.documents.take(split.test))
        return Fold(X, self.labels[split.train], X_new, self.labels[split.test], vectorizer.words_)

    def folds(self, n: int, seed: int) -> list[Split]:
        """Stratified folds."""
        rng, sizes = np.random.default_rng(seed), np.bincount(self.groups)
        if not 2 <= n <= len(sizes):
            raise ValueError(f"folds must be from 2 to the {len(sizes)} distinct texts, not {n}")
        groups, alone = rng.permutation(len(sizes))[self.groups], sizes[self.groups] == 1
        for label in np.unique(self.labels):
            lone = rng.permutation(np.flatnonzero(alone & (self.labels == label)))
            bundle = max(1, min(len(self.labels) // _BUNDLES, len(lone) // (20 * n)))
            whole = max(len(lone) // (bundle * n) - 2, 0) * bundle * n  # the rest even the folds
            groups[lone[:whole]] = groups[lone[:whole:bundle]].repeat(bundle)
        strata = self.labels if max(Counter(self.labels).values()) >= n else np.zeros(len(groups))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of rare classes
            parts = list(StratifiedGroupKFold(n).split(groups, strata, groups))
        for train, _ in parts:
            if len(left := np.unique(self.labels[train])) < 2:
                raise ValueError(
                    f"one fold would train on the class {left[0]} alone: the other classes have "
                    "too few documents that are not copies or of one group"
                )
        return [Split(i, seed, *part) for i, part in enumerate(parts) if len(part[1])]

    def splits(self, n: int, train_size: int, seed: int) -> list[Split]:
        """Random stratified splits with `train_size` training documents."""
        classes, codes = np.unique(self.labels, return_inverse=True)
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


def one_fold(corpus: Source, folds: int = 5, seed: int = 0, weighting: str = "ltc") -> Fold:
    """X, y, X_new, y_new and the words, with one of so many folds held out."""
    data = Dataset.of(load_corpus(corpus))
    return data.weighted(data.folds(folds, seed)[0], weighting)
