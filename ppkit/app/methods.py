"""A method is a name for a scikit-learn estimator that takes texts. All are asked in one way."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline

from ppkit.app.calibration import for_each_class
from ppkit.app.classifier import TextClassifier
from ppkit.app.labels import OnLists
from ppkit.app.views import ViewVectorizer
from ppkit.base import Labels, Matrix, as_lists
from ppkit.experiments.libsvm import Libsvm
from ppkit.experiments.pipelines import (
    default_map,
    field_classifier,
    linear_svm,
    on_terms,
    quick_gmkl,
)
from ppkit.pursuit.tree import PursuitTree
from ppkit.text.documents import Documents
from ppkit.text.fields import FieldVectorizer

DEFAULT = "gmkl-views"
CHANCE = "probability of "  # and a label: a column's name
METHODS: dict[str, Callable[[int], BaseEstimator]] = {  # each takes the seed
    DEFAULT: lambda seed: TextClassifier(random_state=seed),
    "pursuit-tree": lambda seed: make_pipeline(
        ViewVectorizer(lean=True), PursuitTree(random_state=seed, class_weight="balanced")
    ),
    "pursuit": default_map,
    "gmkl": lambda _: on_terms(quick_gmkl()),
    "gmkl-uniform": lambda _: on_terms(quick_gmkl("uniform")),
    "gmkl-fields": lambda _: field_classifier(),
    "linear-svm": linear_svm,
}
Methods: TypeAlias = str | Sequence[str] | Mapping[str, str | BaseEstimator]


def estimators(methods: Methods, seed: int = 0) -> dict[str, BaseEstimator]:
    """{name: estimator}, from names or from a mapping to estimators or names."""
    names = [methods] if isinstance(methods, str) else methods
    given = methods if isinstance(methods, Mapping) else {str(name): name for name in names}
    unknown = [m for m in given.values() if not (hasattr(m, "fit") or m in list(METHODS))]
    if unknown or not given:
        raise ValueError(
            f"methods must be among {', '.join(METHODS)}, or {{name: estimator}}; got {unknown}"
        )
    return {name: METHODS[m](seed) if isinstance(m, str) else m for name, m in given.items()}


def ask(model: BaseEstimator, documents: Documents) -> pd.DataFrame:
    """For each document: `label`, `score`, `probability`, `runner_up`, and if anything was `known`.

    The score is the best class's lead over the next. What a model cannot tell is left empty.
    """
    X, known, unfamiliar = documents, np.ones(len(documents), bool), None
    if isinstance(model, Pipeline) and len(model) > 1:  # transform once, for all the questions
        X = model[0].transform(X)
        known &= _has_terms(X, model[0])
        X, model = X if len(model) == 2 else model[1:-1].transform(X), model[-1]
    if isinstance(model, TextClassifier):
        scores, known, unfamiliar = model.decide(X)
        labels, chances = model.labels_of(scores), model.probabilities(scores, known)
        if model.several_:
            return _several(labels, known, unfamiliar, chances, model.classes_)
        labels = labels.astype(str)
    elif isinstance(model, OnLists):
        return _several(model.predict(X), known, None, np.empty((len(known), 0)), [])
    else:
        labels, scores, chances = _question(model, X)

    answers = pd.DataFrame({"label": labels, "score": np.nan, "probability": np.nan})
    answers["runner_up"], answers["known"], answers["unfamiliar"] = "", known, unfamiliar
    if scores.shape[1] == len(getattr(model, "classes_", ())):
        own = labels[:, None] == (classes := model.classes_.astype(str))
        rivals = np.where(own, -np.inf, scores)
        against = 0 if isinstance(model, Libsvm) else rivals.max(axis=1)  # its scores are leads
        answers["score"] = np.where(own, scores, 0).sum(axis=1) - against
        answers["probability"] = np.where(own, chances, 0).sum(axis=1)
        answers["runner_up"] = classes[rivals.argmax(axis=1)]
    return answers


def _several(
    labels: Labels, known: np.ndarray, unfamiliar: Any, chances: np.ndarray, classes: Iterable
) -> pd.DataFrame:
    """In place of one probability, there is a column for each label's."""
    lists = as_lists(list(map(str, own)) for own in labels)
    answers = pd.DataFrame({"label": lists, "known": known, "unfamiliar": unfamiliar})
    return answers.join(pd.DataFrame(chances, columns=[CHANCE + str(name) for name in classes]))


def for_several(models: dict[str, BaseEstimator], given: Methods) -> tuple[dict, dict[str, str]]:
    """The methods as they take several labels, and why the others cannot."""
    able, reasons = {}, {}
    for name, model in models.items():
        method = given[name] if isinstance(given, Mapping) else name
        if isinstance(model, TextClassifier):
            able[name] = model
        elif method == "linear-svm":
            able[name] = OnLists(make_pipeline(model[0], OneVsRestClassifier(model[-1])))
        elif isinstance(method, str):
            reasons[name] = "it needs one label for each document"
        else:  # a user's own is given a 0/1 matrix
            able[name] = OnLists(model)
    return able, reasons


def _question(model: BaseEstimator, X: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Any classifier's labels, scores and chances; one column of NaN for what it lacks."""
    labels = np.asarray(model.predict(X)).astype(str)
    scores = chances = np.full((len(labels), 1), np.nan)
    if hasattr(model, "predict_proba") and not isinstance(model, PursuitTree):  # it is too sure
        scores = chances = np.asarray(model.predict_proba(X))
    if hasattr(model, "decision_function"):
        scores = for_each_class(np.reshape(model.decision_function(X), (len(labels), -1)))
    return labels, scores, chances


def _has_terms(X: sparse.csr_matrix, vectorizer: BaseEstimator) -> np.ndarray:
    if isinstance(vectorizer, ViewVectorizer):
        return X @ np.concatenate([vectorizer.telling(view) for view in vectorizer.views_]) > 0
    terms = X["text"] if isinstance(vectorizer, FieldVectorizer) else X
    if sparse.issparse(terms):
        return sparse.csr_matrix(terms).getnnz(axis=1) > 0
    return np.array(True)
