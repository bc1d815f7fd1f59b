"""What makes a projection good (paper 1, eq. 4–7): far class centres, and tight classes.

    >>> shadows, codes = np.array([0.0, 2, 7, 9]), np.array([0, 0, 1, 1])
    >>> distance(Moments.of(shadows, codes)).round(3)
    array([2.475])

Each index scores a whole swarm at once. There are p particles, each with k directions, and n
documents in g classes; a document's *code* is the number of its class. Notebook 03 explains it.
Its other indices, such as `pairwise`, are not the paper's, and are in pursuit/indices.py.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse


class Moments(NamedTuple):
    """All that an index needs to know of the documents, as each particle projects them."""

    centres: np.ndarray  # (p, k, g): each class's centre mᵢ, less the overall centre m
    within: np.ndarray  # (p, k, k): the scatter W of the points about their classes' centres
    sizes: np.ndarray  # (g,): the documents in each class
    points: Callable[[int], np.ndarray]  # gives one particle's projected documents, (n, k)
    whitened: bool = False  # W is known to be the identity

    @classmethod
    def of(cls, points: np.ndarray, codes: np.ndarray) -> "Moments":
        """For a swarm of one particle, whose projected documents these are."""
        points = points.reshape(len(codes), -1)
        centres, W = scatter(points, codes)
        return cls(centres[None], W[None], np.bincount(codes), lambda _: points)


Index = Callable[[Moments], np.ndarray]  # a score for each particle, to be maximised


def between(moments: Moments) -> np.ndarray:
    """f₁ = sqrt(Σᵢ ‖mᵢ − m‖²), the spread of the class centres (eq. 6)."""
    return np.sqrt(np.einsum("pkg,pkg->p", moments.centres, moments.centres))


def within(moments: Moments) -> np.ndarray:
    """f₂ = sqrt(Σᵢ Σⱼ ‖zᵢⱼ − mᵢ‖²), the spread within the classes (eq. 7): from W's trace."""
    return np.sqrt(np.einsum("pkk->p", moments.within))


def distance(moments: Moments) -> np.ndarray:
    """D = f₁ / f₂ (eq. 4, 5). It is undefined where the classes have no spread."""
    spread = within(moments)
    return between(moments) / np.where(spread > 0, spread, np.nan)


def scatter(points: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The class centres about the overall centre, (k, g), and the scatter W, (k, k)."""
    points = points - points.mean(axis=0)
    centres = class_sums(points, codes) / np.bincount(codes)[:, None]
    residuals = points - centres[codes]
    return centres.T, residuals.T @ residuals


def class_sums(X: np.ndarray | sparse.csr_matrix, codes: np.ndarray) -> np.ndarray:
    """The sum of each class's rows."""
    members = sparse.csr_matrix((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    sums = members @ X
    return sums.toarray() if sparse.issparse(sums) else sums
