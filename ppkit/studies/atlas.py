"""Every document on a tree of maps, placed, labelled and explained by models that held it out."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import helmert

from ppkit.errors import UnsuitableError
from ppkit.models.explanation import pulls
from ppkit.models.methods import ask
from ppkit.pursuit.indices import class_sums
from ppkit.pursuit.linear import Centred
from ppkit.pursuit.tree import fit_plane, group_classes
from ppkit.studies.dataset import Dataset, Split
from ppkit.studies.runner import Runner
from ppkit.text import TextVectorizer, ViewVectorizer

MOST_DOCUMENTS, MOST_CHARACTERS = 20_000, 50_000_000  # that are explained, and shown on a page
_GROUPS = 4  # on one map: one more than is best for predicting, for fewer steps to a class
_FOR, _AGAINST = 8, 4  # phrases kept for each document
_BATCH = 500_000  # characters explained at a time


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
    shown: np.ndarray  # the documents that fit on a page: all, or the mistakes and a sample
    view_weights: dict[str, float]
    class_words: dict[str, list[str]]


def poles(points: np.ndarray, X: Any, words: np.ndarray, n: int = 10) -> list[tuple[list, list]]:
    """For each axis, the words whose weights in X fall and rise most along it."""
    return [
        (top_words(words, -pull, n), top_words(words, pull, n))
        for pull in Centred(X).pull_back(points.T)
    ]


def top_words(words: np.ndarray, values: np.ndarray, n: int = 10) -> list[str]:
    positive = np.flatnonzero(values > 0)
    return words[positive[np.argsort(-values[positive], kind="stable")[:n]]].tolist()


def make_atlas(data: Dataset, folds: int, seed: int, classifier: Any, runner: Runner) -> Atlas:
    """Only the layout, which is the groups and each map's plane among them, sees all documents."""
    classes, codes = np.unique(data.labels, return_inverse=True)
    splits = data.folds(folds, seed)
    data.count_for(classifier, ViewVectorizer(lean=True))
    tree = group_classes(ViewVectorizer(lean=True).fit_transform(data.documents), codes, _GROUPS)
    lottery = np.random.default_rng(0).permutation(len(codes))
    parts = runner.map(_hold_out, data, [(split, tree, classifier, lottery) for split in splits])
    order = np.argsort(np.concatenate([split.test for split in splits]))
    answers = pd.concat([part[1] for part in parts]).iloc[order].reset_index(drop=True)
    terms = TextVectorizer(min_df=1)
    try:
        X, words = terms.fit_transform(data.documents), terms.words_
    except UnsuitableError:  # nothing but digits or emoji
        X, words = sparse.csr_matrix((len(codes), 1)), np.array([""])

    maps = []
    for node, branches in enumerate(tree):
        rows = np.concatenate([split.test[branches[codes[split.test]] >= 0] for split in splits])
        places = np.vstack([part[0][node] for part in parts])[np.argsort(rows)]
        rows = np.sort(rows)
        points = (
            places
            if branches.max() == 1
            else fit_plane(places, branches[codes[rows]], random_state=0)(places)
        )
        groups = [classes[branches == branch].tolist() for branch in range(branches.max() + 1)]
        maps.append(Map(points, data.labels[rows], poles(points, X[rows], words), rows, groups))

    means = sparse.csr_matrix((1 / np.bincount(codes)[codes], (codes, np.arange(len(codes))))) @ X
    usual = np.asarray(means.mean(axis=0))[0]
    class_words = {
        str(c): top_words(words, row.toarray()[0] - usual)
        for c, row in zip(classes, means, strict=True)
    }
    first = np.lexsort((lottery, answers["label"] == data.labels))[:MOST_DOCUMENTS]
    shown = first[np.cumsum([len(data.documents[i]) for i in first]) <= MOST_CHARACTERS]
    weights = pd.DataFrame([part[2] for part in parts]).fillna(0).mean().to_dict()
    return Atlas(maps, answers, np.sort(shown), weights, class_words)


def _hold_out(
    data: Dataset, split: Split, tree: np.ndarray, classifier: Any, lottery: np.ndarray
) -> tuple:
    codes = np.unique(data.labels, return_inverse=True)[1]
    new, views = data.documents.take(split.test), ViewVectorizer(lean=True)
    X, X_new = (
        views.fit_transform(data.documents.take(split.train)).astype(float),
        views.transform(new),
    )
    places = []
    for branches in tree:
        groups, new_groups = branches[codes[split.train]], branches[codes[split.test]]
        places.append(
            _place(X[groups >= 0], groups[groups >= 0], X_new[new_groups >= 0], branches.max() + 1)
        )
    model = data.fit(classifier, split)
    answers = ask(model, new)
    may_be_shown = (answers["label"] != data.labels[split.test]) | (
        lottery[split.test] < MOST_DOCUMENTS
    )
    answers["reasons"] = _reasons(
        model, new, answers, np.flatnonzero(may_be_shown & answers["known"])
    )
    return places, answers, model.view_weights_


def _place(X: Any, groups: np.ndarray, X_new: Any, count: int) -> np.ndarray:
    """Coordinates that all folds share: each group's centre lies at its own corner of a simplex.

    Two groups need one axis, and their second is the leading principal component.
    """
    plane = fit_plane(X, groups, max(count - 1, 2), random_state=0)
    present, codes = np.unique(groups, return_inverse=True)
    if len(present) < 2:
        return np.zeros((X_new.shape[0], max(count - 1, 2)))
    axes, points = len(present) - 1, plane(X_new)
    centres = class_sums(plane(X)[:, :axes], codes) / np.bincount(codes)[:, None]
    corners = helmert(count).T[present]
    to_corners = np.linalg.lstsq(np.c_[centres, np.ones(len(present))], corners)[0]
    places = np.c_[points[:, :axes], np.ones(len(points))] @ to_corners
    return np.c_[places, points[:, 1]] if count == 2 else places


def _reasons(model: Any, documents: Any, answers: pd.DataFrame, rows: np.ndarray) -> list[list]:
    """For each document, the phrases that pulled hardest each way, as (text, weight)."""
    own, rival = (
        np.searchsorted(model.classes_, answers[c].to_numpy(str)) for c in ("label", "runner_up")
    )
    reasons: list[list] = [[] for _ in documents]
    batches = np.cumsum([len(documents[i]) for i in rows]) // _BATCH
    for batch in (rows[batches == number] for number in np.unique(batches)):
        table = pulls(model, documents.take(batch), own[batch], rival[batch])
        toward = table[table["weight"] > 0].groupby("document").head(_FOR)
        away = table[table["weight"] < 0].groupby("document").tail(_AGAINST)
        for document, text, weight in pd.concat([toward, away]).itertuples(index=False):
            reasons[batch[document]].append((text, round(weight, 3)))
    return reasons
