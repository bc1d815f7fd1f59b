"""Every document on a tree of maps, placed, labelled and explained by models that held it out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import helmert
from sklearn.base import clone

from ppkit.app.classifier import TextClassifier
from ppkit.app.explanation import pulls
from ppkit.app.methods import ask
from ppkit.app.views import ViewVectorizer
from ppkit.base import Matrix, UnsuitableError, class_codes, class_means
from ppkit.experiments.dataset import Dataset, Split
from ppkit.experiments.runner import Runner
from ppkit.experiments.trial import trial
from ppkit.pursuit.poles import poles, top_words
from ppkit.pursuit.tree import fit_plane, group_classes
from ppkit.text.weights import TextVectorizer

_GROUPS = 4  # on one map: one more than is best for predicting, for fewer steps to a class
MOST_DOCUMENTS, MOST_CHARACTERS = 20_000, 50_000_000  # that are explained, and shown on a page
_KEPT = 8, 4  # phrases for and against each label
_BATCH = 200_000  # characters explained at a time


class Map(NamedTuple):
    points: np.ndarray
    labels: np.ndarray
    poles: list[tuple[list[str], list[str]]]  # for each axis, the words at its low and high end
    rows: np.ndarray  # the documents' positions in the corpus
    groups: list[list[str]]  # the classes on each branch


@dataclass(repr=False)
class Atlas:
    maps: list[Map]  # the root first
    answers: (
        pd.DataFrame
    )  # for each document, as `ask` gives them, with `reasons` against a `rival`
    shown: np.ndarray  # the documents that fit on a page
    view_weights: dict[str, float]
    class_words: dict[str, list[str]]


class Explained(NamedTuple):
    answers: pd.DataFrame  # as `ask` gives them, with `reasons` and `rival`; indexed by corpus row
    view_weights: dict[str, float]


def explain_fold(
    data: Dataset, split: Split, model: TextClassifier, answers: pd.DataFrame
) -> Explained:
    """Of a large corpus, only the documents that `_shown` may choose get their reasons."""
    truth = data.labels[split.test]
    wrong, drawn = answers["label"] != truth, _lottery(data) < MOST_DOCUMENTS
    # A mistake is explained against the true class, if the model has met it.
    rivals = np.where(wrong & np.isin(truth, model.classes_), truth, answers["runner_up"])
    answers = answers.assign(rival=rivals)
    rows = np.flatnonzero((wrong | drawn[split.test]) & answers["known"])
    own, rival = np.searchsorted(model.classes_, answers[["label", "rival"]].to_numpy(str)).T
    documents = data.documents.take(split.test)
    reasons: list[list] = [[] for _ in documents]
    batches = np.cumsum([len(documents[i]) for i in rows]) // _BATCH
    for batch in (rows[batches == number] for number in np.unique(batches)):
        table = pulls(model, documents.take(batch), own[batch], rival[batch], _KEPT)
        for document, text, weight in table.itertuples(index=False):
            reasons[batch[document]].append((text, round(weight, 3)))
    return Explained(answers.assign(reasons=reasons).set_axis(split.test), model.view_weights_)


def _shown(data: Dataset, answers: pd.DataFrame) -> np.ndarray:
    """The documents that fit on a page: all, or the mistakes and then a sample."""
    first = np.lexsort((_lottery(data), answers["label"] == data.labels))[:MOST_DOCUMENTS]
    return np.sort(first[np.cumsum([len(data.documents[i]) for i in first]) <= MOST_CHARACTERS])


def _lottery(data: Dataset) -> np.ndarray:
    return np.random.default_rng(0).permutation(len(data.labels))


def make_atlas(
    data: Dataset,
    folds: int,
    seed: int,
    runner: Runner,
    classifier: TextClassifier,
    explained: list,
) -> Atlas:
    """Only the layout, which is the groups and each map's plane among them, sees all documents.

    The classifier is fitted only if its explanations of these folds are not there already.
    """
    classes, codes = class_codes(data.labels)
    splits = data.folds(folds, seed)
    views = ViewVectorizer(lean=True)
    data.count_for(classifier, views)
    explained = explained or runner.run(_explain, data, [(split, classifier) for split in splits])
    answers = pd.concat([fold.answers for fold in explained]).sort_index()
    weights = pd.DataFrame([fold.view_weights for fold in explained]).fillna(0).mean().to_dict()

    tree = group_classes(views.fit_transform(data.documents), codes, _GROUPS)
    placed = runner.run(_place_fold, data, [(split, tree, codes) for split in splits])
    X, words = _terms(data)
    maps = []
    for branches, *parts in zip(tree, *placed, strict=True):
        places = pd.concat(parts).sort_index()
        rows, points = places.index.to_numpy(), places.to_numpy()
        if branches.max() > 1:
            points = fit_plane(points, branches[codes[rows]])(points)
        groups = [classes[branches == branch].tolist() for branch in range(branches.max() + 1)]
        maps.append(Map(points, data.labels[rows], poles(points, X[rows], words), rows, groups))

    means = class_means(X, codes)
    usual = np.asarray(means.mean(axis=0))[0]
    marks = [top_words(words, mean.toarray()[0] - usual) for mean in means]
    class_words = dict(zip(classes.tolist(), marks, strict=True))
    return Atlas(maps, answers, _shown(data, answers), weights, class_words)


def _terms(data: Dataset) -> tuple[Matrix, np.ndarray]:
    terms = TextVectorizer(min_df=1)
    try:
        return terms.fit_transform(data.documents), terms.words_
    except UnsuitableError:  # nothing but digits or emoji
        return sparse.csr_matrix((len(data.labels), 1)), np.array([""])


def _explain(data: Dataset, split: Split, classifier: TextClassifier) -> Explained:
    model = clone(classifier)
    return explain_fold(data, split, model, trial(model, data.texts(split), ask).answers)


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


def _place(X: Matrix, groups: np.ndarray, X_new: Matrix, count: int) -> np.ndarray:
    """Coordinates that all folds share: each group's centre lies at its own corner of a simplex.

    Two groups need one axis, and their second is the leading principal component.
    """
    present, codes = np.unique(groups, return_inverse=True)
    if len(present) < 2:
        return np.zeros((X_new.shape[0], max(count - 1, 2)))
    plane = fit_plane(X, groups, max(count - 1, 2))
    axes, points = len(present) - 1, plane(X_new)
    centres = class_means(plane(X)[:, :axes], codes)
    corners = helmert(count).T[present]
    to_corners = np.linalg.lstsq(np.c_[centres, np.ones(len(present))], corners)[0]
    places = np.c_[points[:, :axes], np.ones(len(points))] @ to_corners
    return np.c_[places, points[:, 1]] if count == 2 else places
