"""The methods that `evaluate` compares and `classify` chooses from."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC, LinearSVC

from ppkit.mkl import GMKLClassifier
from ppkit.pursuit import ProjectionPursuit
from ppkit.studies.dataset import Dataset, Split
from ppkit.text import FieldVectorizer

METHODS = ("pursuit", "gmkl", "gmkl-uniform", "gmkl-fields", "linear-svm")
_MOST_POINTS = 10_000


class MapClassifier(SVC):
    """LIBSVM's defaults, on standardised points. It is quadratic, so a large map is thinned."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> "MapClassifier":
        stride = -(-len(y) // _MOST_POINTS)
        kept = np.sort(np.concatenate([np.flatnonzero(y == c)[::stride] for c in np.unique(y)]))
        return super().fit(X[kept], y[kept])


class Prediction(NamedTuple):
    labels: np.ndarray
    scores: np.ndarray  # the best class's lead over the next
    model: Any


def field_classifier() -> Pipeline:
    """Documents in fields → labels, by GMKL with a linear kernel for each field."""
    return make_pipeline(FieldVectorizer(), GMKLClassifier(sigmas=(), linear=True, C=5))


def check_methods(methods: list[str]) -> None:
    if not methods or set(methods) - set(METHODS):
        raise ValueError(f"methods must be among {', '.join(METHODS)}; got {', '.join(methods)}")


def predict(method: str, data: Dataset, split: Split) -> Prediction:
    """Fit a method to a split's training documents, and label the others."""
    if method == "gmkl-fields":
        parts = {name: data.weighted(split, field=name) for name in data.counts}
        train = {name: part.train for name, part in parts.items() if len(part.terms)}
        test = {name: parts[name].test for name in train}
    else:
        train, test, _ = data.weighted(split)
    model = {
        "pursuit": make_pipeline(ProjectionPursuit(random_state=seed_of(split)), MapClassifier()),
        "gmkl": GMKLClassifier(),
        "gmkl-uniform": GMKLClassifier(weights="uniform"),
        "gmkl-fields": field_classifier()[-1],
        "linear-svm": LinearSVC(random_state=split.seed),
    }[method].fit(train, data.labels[split.train])
    scores = model.decision_function(test)
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    ranked = np.sort(scores, axis=1)
    # SVC votes, and breaks ties in its own way.
    labels = model.predict(test) if method == "pursuit" else model.classes_[scores.argmax(axis=1)]
    return Prediction(labels, ranked[:, -1] - ranked[:, -2], model)


def seed_of(split: Split) -> list[int]:
    return [split.seed, split.number]
