"""Every document on a tree of maps, placed, labelled and explained by models that held it out."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import helmert

from ppkit.base import UnsuitableError, class_codes, class_means
from ppkit.models.methods import ask
from ppkit.pursuit.linear import Centred
from ppkit.pursuit.tree import fit_plane, group_classes
from ppkit.studies.dataset import Dataset, Split
from ppkit.studies.reasons import Explained, explain_fold, shown
from ppkit.studies.runner import Runner
from ppkit.text import TextVectorizer, ViewVectorizer

_GROUPS = 4  # on one map: one more than is best for predicting, for fewer steps to a class


class Map(NamedTuple):
    points: np.ndarray
    labels: np.ndarray
    poles: list[tuple[list[str], list[str]]]  # for each axis, the words at its low and high end
    rows: np.ndarray  # the documents' positions in the corpus
    groups: list[list[str]]  # the classes on each branch


@dataclass(repr=False)
class Atlas:
    maps: list[Map]  # the root first
    answers: pd.DataFrame  # for each document, as `ask` gives them, and its `reasons`
    shown: np.ndarray  # the documents that fit on a page
    view_weights: dict[str, float]
    class_words: dict[str, list[str]]


def poles(points: np.ndarray, X: Any, words: np.ndarray, n: int = 10) -> list[tuple[list, list]]:
    """For each axis, the words whose weights in X fall and rise most along it."""
    pulls = Centred(X).pull_back(points.T)
    return [(top_words(words, -pull, n), top_words(words, pull, n)) for pull in pulls]


def top_words(words: np.ndarray, values: np.ndarray, n: int = 10) -> list[str]:
    positive = np.flatnonzero(values > 0)
    return words[positive[np.argsort(-values[positive], kind="stable")[:n]]].tolist()


def make_atlas(
    data: Dataset, folds: int, seed: int, runner: Runner, classifier: Any, explained: list
) -> Atlas:
    """Only the layout, which is the groups and each map's plane among them, sees all documents.

    The classifier is fitted only if its explanations of these folds are not there already.
    """
    classes, codes = class_codes(data.labels)
    splits = data.folds(folds, seed)
    data.count_for(classifier, views := ViewVectorizer(lean=True))
    explained = explained or runner.map(_explain, data, [(split, classifier) for split in splits])
    answers = pd.concat([fold.answers for fold in explained]).sort_index()
    weights = pd.DataFrame([fold.view_weights for fold in explained]).fillna(0).mean().to_dict()

    tree = group_classes(views.fit_transform(data.documents), codes, _GROUPS)
    placed = runner.map(_place_fold, data, [(split, tree, codes) for split in splits])
    X, words = _terms(data)
    maps = []
    for branches, *parts in zip(tree, *placed, strict=True):
        places = pd.concat(parts).sort_index()
        rows, points = places.index.to_numpy(), places.to_numpy()
        if branches.max() > 1:
            points = fit_plane(points, branches[codes[rows]], random_state=0)(points)
        groups = [classes[branches == branch].tolist() for branch in range(branches.max() + 1)]
        maps.append(Map(points, data.labels[rows], poles(points, X[rows], words), rows, groups))

    means = class_means(X, codes)
    usual = np.asarray(means.mean(axis=0))[0]
    marks = [top_words(words, mean.toarray()[0] - usual) for mean in means]
    class_words = dict(zip(classes.tolist(), marks, strict=True))
    return Atlas(maps, answers, shown(data, answers), weights, class_words)


def _terms(data: Dataset) -> tuple[Any, np.ndarray]:
    terms = TextVectorizer(min_df=1)
    try:
        return terms.fit_transform(data.documents), terms.words_
    except UnsuitableError:  # nothing but digits or emoji
        return sparse.csr_matrix((len(data.labels), 1)), np.array([""])


def _explain(data: Dataset, split: Split, classifier: Any) -> Explained:
    model = data.fit(classifier, split)
    return explain_fold(data, split, model, ask(model, data.documents.take(split.test)))


def _place_fold(data: Dataset, split: Split, tree: np.ndarray, codes: np.ndarray) -> list:
    """For each node, the coordinates of the held-out documents that reach it."""
    views, places = ViewVectorizer(lean=True), []
    X = views.fit_transform(data.documents.take(split.train)).astype(float)
    X_new = views.transform(data.documents.take(split.test))
    for branches in tree:
        groups, new = branches[codes[split.train]], branches[codes[split.test]] >= 0
        points = _place(X[groups >= 0], groups[groups >= 0], X_new[new], branches.max() + 1)
        places.append(pd.DataFrame(points, split.test[new]))
    return places


def _place(X: Any, groups: np.ndarray, X_new: Any, count: int) -> np.ndarray:
    """Coordinates that all folds share: each group's centre lies at its own corner of a simplex.

    Two groups need one axis, and their second is the leading principal component.
    """
    present, codes = np.unique(groups, return_inverse=True)
    if len(present) < 2:
        return np.zeros((X_new.shape[0], max(count - 1, 2)))
    plane = fit_plane(X, groups, max(count - 1, 2), random_state=0)
    axes, points = len(present) - 1, plane(X_new)
    centres = class_means(plane(X)[:, :axes], codes)
    corners = helmert(count).T[present]
    to_corners = np.linalg.lstsq(np.c_[centres, np.ones(len(present))], corners)[0]
    places = np.c_[points[:, :axes], np.ones(len(points))] @ to_corners
    return np.c_[places, points[:, 1]] if count == 2 else places
