"""Indices beyond the paper's, users' own, and any of them by name."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import ndtr

from ppkit.base import Matrix, check_choice, checked, class_codes
from ppkit.indices import Index, Moments, between, distance, within

PDA_SHRINKAGE = 0.2


UserIndex = Callable[..., float]  # f(Z, y)
UserObjectives = Callable[..., tuple[float, float]]


def lda(moments: Moments) -> np.ndarray:
    """1 − det W / det(W + B) (Lee, Cook, Klinke and Lumley)."""
    centres = _sphered(moments)
    total = np.eye(centres.shape[1]) + (centres * moments.sizes) @ centres.mT
    with np.errstate(invalid="ignore"):
        return 1 - 1 / np.linalg.det(total)


def pda_ridge(n: int) -> float:
    """The PDA index is the LDA index with this ridge on W."""
    return n * PDA_SHRINKAGE / (1 - PDA_SHRINKAGE)


def pda(moments: Moments) -> np.ndarray:
    """1 − det((1 − s)W + nsI) / det((1 − s)(W + B) + nsI) (Lee and Cook)."""
    ridge = pda_ridge(moments.sizes.sum()) * np.eye(moments.within.shape[1])
    return lda(moments._replace(within=moments.within + ridge, whitened=False))


def pairwise(moments: Moments) -> np.ndarray:
    """Mean over pairs of classes of Φ(d / 2), d being their Mahalanobis distance under W / n."""
    _, distances = _gaps(_sphered(moments), moments.sizes)
    return ndtr(distances / 2).mean(axis=1)


def pairwise_slope(moments: Moments) -> np.ndarray:
    """The gradient of `pairwise` with respect to whitened centres."""
    gaps, distances = _gaps(moments.centres, moments.sizes)
    density = np.exp(-(distances**2) / 8) / np.sqrt(8 * np.pi)
    weights = density * moments.sizes.sum() / np.maximum(distances, 1e-12) / distances.shape[1]
    return _per_pair(gaps * weights[:, None], _pairs(len(moments.sizes)).T)


@cache
def _pairs(g: int) -> Matrix:
    """The g × pairs matrix that subtracts one class from another; sparse if it is large."""
    identity, (first, second) = sparse.identity(g, format="csc"), np.triu_indices(g, 1)
    differences = identity[:, first] - identity[:, second]
    return differences if g > 60 else differences.toarray()


def _per_pair(values: np.ndarray, matrix: Matrix) -> np.ndarray:
    return (values.reshape(-1, values.shape[2]) @ matrix).reshape(*values.shape[:2], -1)


def _gaps(centres: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    gaps = _per_pair(centres, _pairs(len(sizes)))
    return gaps, np.sqrt(sizes.sum() * np.einsum("pkq,pkq->pq", gaps, gaps))


def _sphered(moments: Moments) -> np.ndarray:
    """The centres in coordinates where W is the identity; NaN where W is singular."""
    if moments.whitened:
        return moments.centres
    scale = np.sqrt(np.einsum("pkk->pk", moments.within))[:, :, None]
    scale = np.where(scale > 0, scale, 1)
    values, vectors = np.linalg.eigh(moments.within / scale / scale.mT)
    values = np.where(values[:, :1] > 1e-10, values, np.nan)
    return vectors.mT @ (moments.centres / scale) / np.sqrt(values)[:, :, None]


INDICES: dict[str, Index] = {"distance": distance, "lda": lda, "pda": pda, "pairwise": pairwise}


def holes(Z: np.ndarray, y: object = None) -> float:
    """High where the sphered points avoid their centre (Cook, Buja and Cabrera)."""
    return (1 - np.exp(-_square_radii(Z) / 2).mean()) / (1 - np.exp(-Z.shape[1] / 2))


def kurtosis(Z: np.ndarray, y: object = None) -> float:
    """|ln| of Mardia's kurtosis over a Gaussian's: high for clusters, and for outliers too."""
    k = Z.shape[1]
    return abs(np.log(np.mean(_square_radii(Z) ** 2) / (k * (k + 2))))


def _square_radii(Z: np.ndarray) -> np.ndarray:
    """Each point's squared distance from the centre, once the points are sphered."""
    Z = Z - Z.mean(axis=0)
    values, axes = np.linalg.eigh(Z.T @ Z / len(Z))
    return (Z @ axes) ** 2 @ (1 / np.where(values > 1e-12 * values[-1], values, np.nan))


WITHOUT_LABELS: dict[str, UserIndex] = {"holes": holes, "kurtosis": kurtosis}


def own_objectives(function: UserObjectives, y: np.ndarray | None) -> Callable[..., np.ndarray]:
    """A space's `objectives`, from a user's `f(Z, y)`. Where they are undefined, the worst."""

    def objectives(positions: np.ndarray, moments: Moments) -> np.ndarray:
        values = np.array([function(moments.points(p), y) for p in range(len(positions))], float)
        if values.shape[1:] != (2,) or not np.isfinite(values).all(axis=1).any():
            raise ValueError("objectives must return two finite numbers: to maximise, to minimise")
        return np.where(np.isfinite(values).all(axis=1, keepdims=True), values, [-np.inf, np.inf])

    return objectives


def find_index(
    index: str | UserIndex, y: np.ndarray | None, known: dict[str, Index] = INDICES
) -> Index:
    """An index by name, or a user's `f(Z, y)` applied to each particle in turn."""
    if isinstance(index, str):
        check_choice("index", index, [*known, *WITHOUT_LABELS])
        index = WITHOUT_LABELS.get(index, index)
    if callable(index):
        return lambda m: np.array([float(index(m.points(p), y)) for p in range(len(m.centres))])
    if y is None:
        raise ValueError(
            f"the {index} index requires y to be passed, but the target y is None; "
            "without labels, take index='holes' or 'kurtosis'"
        )
    return known[index]


def projection_index(
    Z: ArrayLike, y: ArrayLike | None = None, index: str | UserIndex = "distance"
) -> float:
    """An index of points that are already projected, with no ridge; also "f1" and "f2"."""
    points, labels = checked(np.reshape(Z, (-1, 1)) if np.ndim(Z) == 1 else Z, y)
    moments = Moments.of(
        points, np.zeros(len(points), int) if y is None else class_codes(labels)[1]
    )
    value = find_index(index, labels, INDICES | {"f1": between, "f2": within})(moments)[0]
    if np.isnan(value) and not callable(index):
        raise ValueError(f"the {index} index is undefined: the within-class scatter is singular")
    return float(value)
