"""The words, or a table's columns, at the two ends of each axis of a map."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ppkit.base import Matrix
from ppkit.pursuit.linear import Centred, holds_terms, working_copy

_ARROWS = 7


class Poles(list[tuple[list[str], list[str]]]):
    """For a table, `arrows` has the correlations with the axes of the columns that show most."""

    arrows: dict[str, np.ndarray]


def poles(points: np.ndarray, X: Matrix, words: ArrayLike | None = None, n: int = 10) -> Poles:
    """For each axis, the columns that correlate most against it, and with it."""
    names = np.asarray(getattr(X, "columns", range(X.shape[1])) if words is None else words, str)
    X = X if sparse.issparse(X) else np.asarray(X, float)
    pulls = correlations(np.asarray(points), X)
    clear = np.where(np.abs(pulls) > 2 / np.sqrt(len(points)), pulls, 0)  # beyond luck
    ends = Poles((top_words(names, -r, n), top_words(names, r, n)) for r in clear)
    longest = top_words(np.arange(len(names)), np.linalg.norm(clear[:2], axis=0), _ARROWS)
    ends.arrows = {} if holds_terms(X) else {str(names[i]): pulls[:, i] for i in longest}
    return ends


def correlations(points: np.ndarray, X: Matrix) -> np.ndarray:
    """Of each axis with each column; 0 where either is constant."""
    data = Centred(working_copy(X))
    spreads = np.sqrt(np.outer(len(points) * points.var(axis=0), data.column_scatter()))
    return data.pull_back(points.T) / np.where(spreads > 1e-12, spreads, np.inf)


def top_words(words: np.ndarray, values: np.ndarray, n: int = 10) -> list:
    positive = np.flatnonzero(values > 0)
    return words[positive[np.argsort(-values[positive], kind="stable")[:n]]].tolist()
