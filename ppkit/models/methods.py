"""A method is a name for a scikit-learn estimator that takes texts. All are asked in one way."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from ppkit.mkl import GMKLClassifier
from ppkit.models.calibration import for_each_class
from ppkit.models.classifier import TextClassifier
from ppkit.models.svm import Libsvm
from ppkit.pursuit import ProjectionPursuit, PursuitTree
from ppkit.text import Documents, FieldVectorizer, TextVectorizer, ViewVectorizer

BALANCED: dict[str, Any] = {"class_weight": "balanced"}


def on_terms(*steps: Any, weighting: str = "ltc") -> Pipeline:
    return make_pipeline(TextVectorizer(weighting, "auto"), *steps)


def field_classifier(weights: str = "learn") -> Pipeline:
    """Documents in fields → labels, by GMKL with a linear kernel for each field: `gmkl-fields`."""
    gmkl = GMKLClassifier(sigmas=(), linear=True, C=5, weights=weights, **BALANCED)
    return make_pipeline(FieldVectorizer(TextVectorizer(min_df="auto")), gmkl)


METHODS: dict[str, Callable[[int], Any]] = {  # each takes the seed
    "gmkl-views": lambda seed: TextClassifier(random_state=seed),
    "pursuit-tree": lambda seed: make_pipeline(
        ViewVectorizer(lean=True), PursuitTree(random_state=seed, **BALANCED)
    ),
    "pursuit": lambda seed: on_terms(ProjectionPursuit(random_state=seed), Libsvm(**BALANCED)),
    "gmkl": lambda _: on_terms(GMKLClassifier(**BALANCED)),
    "gmkl-uniform": lambda _: on_terms(GMKLClassifier(weights="uniform", **BALANCED)),
    "gmkl-fields": lambda _: field_classifier(),
    "linear-svm": lambda seed: on_terms(LinearSVC(random_state=seed, **BALANCED)),
}
Methods = str | Sequence[str] | Mapping[str, Any]


def estimators(methods: Methods, seed: int = 0) -> dict[str, Any]:
    """{name: estimator}, from names or from a mapping to estimators or names."""
    names = [methods] if isinstance(methods, str) else methods
    given = methods if isinstance(methods, Mapping) else {str(name): name for name in names}
    unknown = [m for m in given.values() if not (hasattr(m, "fit") or m in list(METHODS))]
    if unknown or not given:
        raise ValueError(
            f"methods must be among {', '.join(METHODS)}, or {{name: estimator}}; got {unknown}"
        )
    return {name: METHODS[m](seed) if isinstance(m, str) else m for name, m in given.items()}


def count_once(documents: Documents, model: Any) -> None:
    """Do now, for all folds and workers, what the model would count in each."""
    first = model[0] if isinstance(model, Pipeline) else model
    if isinstance(first, TextClassifier | TextVectorizer | FieldVectorizer | ViewVectorizer):
        first.count(documents)


def ask(model: Any, documents: Documents) -> pd.DataFrame:
    """For each document: `label`, `score`, `probability`, `runner_up`, and if anything was `known`.

    The score is the best class's lead over the next. What a model cannot tell is left empty.
    """
    X, known = documents, np.ones(len(documents), bool)
    if isinstance(model, Pipeline) and len(model) > 1:  # transform once, for all the questions
        X = model[0].transform(X)
        known = _has_terms(X, model[0])
        X, model = X if len(model) == 2 else model[1:-1].transform(X), model[-1]
    if isinstance(model, TextClassifier):
        scores, known = model.decide(X)
        labels = np.where(known, model.classes_[scores.argmax(axis=1)].astype(str), "")
        chances = model.probabilities(scores, known)
    else:
        labels, scores, chances = _question(model, X)

    answers = pd.DataFrame({"label": labels, "score": np.nan, "probability": chances.max(axis=1)})
    answers["runner_up"], answers["known"] = "", known
    if scores.shape[1] == len(getattr(model, "classes_", ())):
        own = labels[:, None] == (classes := model.classes_.astype(str))
        rivals = np.where(own, -np.inf, scores)
        against = 0 if isinstance(model, Libsvm) else rivals.max(axis=1)  # its scores are leads
        answers["score"] = np.where(own, scores, 0).sum(axis=1) - against
        answers["runner_up"] = classes[rivals.argmax(axis=1)]
    answers.loc[labels == "", ["score", "probability", "runner_up"]] = np.nan, np.nan, ""
    return answers


def _question(model: Any, X: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Any classifier's labels, scores and chances; one column of NaN for what it lacks."""
    labels = np.asarray(model.predict(X)).astype(str)
    scores = chances = np.full((len(labels), 1), np.nan)
    if hasattr(model, "predict_proba") and not isinstance(model, PursuitTree):  # it is too sure
        scores = chances = np.asarray(model.predict_proba(X))
    if hasattr(model, "decision_function"):
        scores = for_each_class(np.reshape(model.decision_function(X), (len(labels), -1)))
    return labels, scores, chances


def _has_terms(X: Any, vectorizer: Any) -> Any:
    if isinstance(vectorizer, ViewVectorizer):
        return X @ np.concatenate([vectorizer.telling(view) for view in vectorizer.views_]) > 0
    terms = X["text"] if isinstance(vectorizer, FieldVectorizer) else X
    return sparse.csr_matrix(terms).getnnz(axis=1) > 0 if sparse.issparse(terms) else True
