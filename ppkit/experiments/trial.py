"""Fit on a fold's training documents, and score on the rest. Every study does it this way."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ppkit.base import Matrix, UnsuitableError
from ppkit.experiments.dataset import Fold
from ppkit.experiments.scores import f1_scores


class Trial(NamedTuple):
    answers: pd.DataFrame  # a `label` for each held-out document, and whatever else was asked
    scores: dict[str, float]  # macro_f1, micro_f1 and seconds


def labels_only(model: BaseEstimator, X: Matrix) -> pd.DataFrame:
    return pd.DataFrame({"label": model.predict(X)})


def trial(
    model: BaseEstimator, fold: Fold, ask: Callable[..., pd.DataFrame] = labels_only
) -> Trial:
    """The model is fitted in place."""
    start = time.perf_counter()
    model.fit(fold.X, fold.y)
    answers = ask(model, fold.X_new)
    seconds = time.perf_counter() - start
    return Trial(answers, f1_scores(fold.y_new, answers["label"]) | {"seconds": seconds})


def scores_if_possible(model: BaseEstimator, fold: Fold) -> dict[str, float]:
    """NaN where the model does not suit the fold."""
    try:
        return trial(model, fold).scores
    except UnsuitableError:
        return dict.fromkeys(["macro_f1", "micro_f1", "seconds"], np.nan)
