"""A text classifier's answers on held-out documents, with the phrases behind each."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ppkit.models.classifier import TextClassifier
from ppkit.models.explanation import pulls
from ppkit.studies.dataset import Dataset, Split

MOST_DOCUMENTS, MOST_CHARACTERS = 20_000, 50_000_000  # that are explained, and shown on a page
_KEPT = 8, 4  # phrases for and against each label
_BATCH = 200_000  # characters explained at a time


class Explained(NamedTuple):
    answers: pd.DataFrame  # as `ask` gives them, with `reasons`; indexed by place in the corpus
    view_weights: dict[str, float]


def explain_fold(
    data: Dataset, split: Split, model: TextClassifier, answers: pd.DataFrame
) -> Explained:
    """Of a large corpus, only the documents that `shown` may choose get their reasons."""
    wrong, drawn = answers["label"] != data.labels[split.test], _lottery(data) < MOST_DOCUMENTS
    rows = np.flatnonzero((wrong | drawn[split.test]) & answers["known"])
    own, rival = np.searchsorted(model.classes_, answers[["label", "runner_up"]].to_numpy(str)).T
    documents = data.documents.take(split.test)
    reasons: list[list] = [[] for _ in documents]
    batches = np.cumsum([len(documents[i]) for i in rows]) // _BATCH
    for batch in (rows[batches == number] for number in np.unique(batches)):
        table = pulls(model, documents.take(batch), own[batch], rival[batch], _KEPT)
        for document, text, weight in table.itertuples(index=False):
            reasons[batch[document]].append((text, round(weight, 3)))
    return Explained(answers.assign(reasons=reasons).set_axis(split.test), model.view_weights_)


def shown(data: Dataset, answers: pd.DataFrame) -> np.ndarray:
    """The documents that fit on a page: all, or the mistakes and then a sample."""
    first = np.lexsort((_lottery(data), answers["label"] == data.labels))[:MOST_DOCUMENTS]
    return np.sort(first[np.cumsum([len(data.documents[i]) for i in first]) <= MOST_CHARACTERS])


def _lottery(data: Dataset) -> np.ndarray:
    return np.random.default_rng(0).permutation(len(data.labels))
