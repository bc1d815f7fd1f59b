"""The words at the two ends of each axis of a map."""

import numpy as np

from ppkit.base import Matrix
from ppkit.pursuit.linear import Centred


def poles(points: np.ndarray, X: Matrix, words: np.ndarray, n: int = 10) -> list[tuple[list, list]]:
    """For each axis, the words whose weights in X fall and rise most along it."""
    pulls = Centred(X).pull_back(points.T)
    return [(top_words(words, -pull, n), top_words(words, pull, n)) for pull in pulls]


def top_words(words: np.ndarray, values: np.ndarray, n: int = 10) -> list[str]:
    positive = np.flatnonzero(values > 0)
    return words[positive[np.argsort(-values[positive], kind="stable")[:n]]].tolist()
