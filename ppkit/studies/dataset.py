"""A corpus counted once, and its division into training and held-out documents."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import f1_score, precision_recall_fscore_support

from ppkit.corpus import Corpus
from ppkit.text import Counts, TermWeighting, count_terms, fields_of

_SMALL = 100  # with fewer training documents, the frequency cut would leave too few terms


class Split(NamedTuple):
    number: int
    seed: int
    train: np.ndarray
    test: np.ndarray


class Weighted(NamedTuple):
    train: sparse.csr_matrix
    test: sparse.csr_matrix
    terms: np.ndarray


@dataclass
class Dataset:
    counts: dict[str, Counts]  # by field; "text" is the whole document
    labels: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, fields: bool = False) -> "Dataset":
        labels = corpus.require_labels()
        if len(set(labels)) < 2:
            raise ValueError(f"{corpus.name} has one class, {labels[0]}; at least two are needed")
        parts = fields_of(corpus.frame) if fields else {"text": corpus.texts}
        return cls({name: count_terms(texts) for name, texts in parts.items()}, labels)

    def weighted(self, split: Split, weighting: str = "ltc", field: str = "text") -> Weighted:
        """Vocabulary and IDF come from the training documents alone."""
        matrix, terms = self.counts[field]
        train = matrix[split.train]
        weigher = TermWeighting(weighting, 3 if len(split.train) >= _SMALL else 1).fit(train)
        if field == "text":
            weigher.require_terms()
        test = weigher.transform(matrix[split.test])
        return Weighted(weigher.transform(train), test, terms[weigher.columns_])

    def folds(self, n: int, seed: int, rows: np.ndarray | None = None) -> list[Split]:
        """Stratified folds, of all the documents or of these rows. Twins stay together."""
        rows = np.arange(len(self.labels)) if rows is None else rows
        groups = self._twins(rows, seed)
        if not 2 <= n <= len(groups):
            raise ValueError(
                f"folds must be from 2 to the {len(groups)} distinct documents, not {n}"
            )
        fold_of, totals = np.full(len(self.labels), -1), [0] * n
        held = {label: [0] * n for label in set(self.labels)}
        for group in sorted(groups, key=lambda group: (-len(group), self.labels[group[0]])):
            own = held[self.labels[group[0]]]
            fold_of[group] = fold = min(zip(own, totals, range(n), strict=True))[2]
            totals[fold] += len(group)
            for label in self.labels[group]:
                held[label][fold] += 1
        return [
            Split(i, seed, rows[fold_of[rows] != i], rows[fold_of[rows] == i]) for i in range(n)
        ]

    def splits(self, n: int, train_size: int, seed: int) -> list[Split]:
        """Random stratified splits with `train_size` training documents. Twins stay together."""
        everything, sizes = np.arange(len(self.labels)), Counter(self.labels)
        if n < 1 or not len(sizes) <= train_size < len(everything):
            raise ValueError(
                f"the training size must be from {len(sizes)}, one for each class, to "
                f"{len(everything) - 1}, not {train_size}"
            )
        splits = []
        for number in range(n):
            groups = self._twins(everything, [seed, number])
            # Each class's first group comes first; then the classes advance in proportion.
            seen, progress = dict.fromkeys(sizes, 0), []
            for group in groups:
                label = self.labels[group[0]]
                progress.append(seen[label] and (seen[label] + 0.5) / sizes[label])
                seen[label] += len(group)
            train: list[int] = []
            for i in np.argsort(progress, kind="stable"):
                if len(train) + len(groups[i]) <= train_size:
                    train += groups[i]
            rows = np.array(sorted(train), dtype=int)
            splits.append(Split(number, seed, rows, np.setdiff1d(everything, rows)))
        return splits

    def _twins(self, rows: np.ndarray, seed: int | list[int]) -> list[list[int]]:
        """Groups of documents with the same terms and counts, in random order."""
        matrix = self.counts["text"].matrix
        groups: dict[bytes | int, list[int]] = {}
        for row in np.random.default_rng(seed).permutation(rows).tolist():
            entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
            key = matrix.indices[entries].tobytes() + matrix.data[entries].tobytes()
            groups.setdefault(key or row, []).append(row)
        return list(groups.values())


def f1_scores(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    macro = f1_score(truth, predicted, average="macro", zero_division=0)
    return {"macro_f1": float(macro), "micro_f1": float(np.mean(truth == predicted))}


def summarise(scores: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Means over folds, with the standard deviations of the two F1 values."""
    return scores.groupby(by, sort=False, as_index=False).agg(
        macro_f1=("macro_f1", "mean"),
        micro_f1=("micro_f1", "mean"),
        macro_sd=("macro_f1", "std"),
        micro_sd=("micro_f1", "std"),
        seconds=("seconds", "mean"),
    )


def per_class(truth: np.ndarray, predicted: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
    values = precision_recall_fscore_support(truth, predicted, labels=classes, zero_division=0)
    columns = ("precision", "recall", "f1", "held_out")
    return pd.DataFrame({"class": classes, **dict(zip(columns, values, strict=True))})
