"""The last stage of the default map: tune every term's weight by a classification loss.

The indices are least-squares criteria, which spend effort on documents that are already on the
right side. With directions A, a vector uᶜ and a bias bᶜ for each of the g classes, this minimises

    −Σᵢ ln softmax(Uᵀ A xᵢ + b)[yᵢ]  +  λ/2g · Σᶜ ‖Aᵀ(uᶜ − ū) / freedom‖²,   λ = 0.2ρ,

so the penalty falls on each class's weights over the terms, and least on the terms that the
classes share least evenly. The search's arrangement of the classes is the start.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from ppkit.indices import scatter
from ppkit.pursuit.linear import Centred

_PENALTY = 0.2  # λ / ρ
_STEPS = 20  # of L-BFGS
_FIRST_CONFIDENCE = 0.5  # of the map's Gaussian classifier, which is too sure of training points
_LEAST_FREEDOM = 0.3  # the start divides by the freedom, but by no less
_BIAS_PACE = 9  # how much faster the biases move than the class vectors
_PRIOR = 0.1  # documents' worth of each term that every class is assumed to hold


def refine(data: Centred, codes: np.ndarray, directions: np.ndarray, ridge: float) -> np.ndarray:
    freedom, pace = term_freedom(data.X, codes), _head_pace(codes)
    loss = _softmax_loss(data, codes, freedom, _PENALTY * ridge, len(directions))
    directions, centres = _whitened(data, codes, directions, ridge)
    radius = np.sqrt(np.vecdot(centres, centres).sum() / centres.shape[1])
    start = [
        _FIRST_CONFIDENCE * directions * radius / np.maximum(freedom, _LEAST_FREEDOM),
        centres / radius / pace,  # class vectors of about unit length
        _FIRST_CONFIDENCE * -np.vecdot(centres.T, centres.T) / 2 / (_BIAS_PACE * pace),
    ]
    packed = np.concatenate([part.ravel() for part in start])
    options = {"maxiter": _STEPS, "maxcor": 5}
    packed = minimize(loss, packed, jac=True, method="L-BFGS-B", options=options).x
    refined = packed[: directions.size].reshape(directions.shape) * freedom
    refined, centres = _whitened(data, codes, refined, ridge)
    return np.linalg.eigh(centres @ centres.T)[1][:, ::-1].T @ refined  # its discriminant axes


def term_freedom(X: sparse.csr_matrix, codes: np.ndarray) -> np.ndarray:
    """For each term, the root of the divergence of its classes' shares from even ones.

    It is scaled so that the documents' mean square length would stay the same. Documents with the
    code −1 are left out.
    """
    rows, (n, d) = np.flatnonzero(codes >= 0), X.shape
    codes = np.unique(codes[rows], return_inverse=True)[1]
    sizes = np.bincount(codes)
    evening = (sizes.mean() / sizes[codes]).astype(X.dtype)  # as if the classes were of one size
    members = sparse.csr_matrix((evening, (codes, rows)), (len(sizes), n))
    sums, counted = members @ X, members.getnnz(axis=0).astype(X.dtype)
    squares = counted @ type(X)((X.data**2, X.indices, X.indptr), X.shape)
    prior = _PRIOR * np.sqrt(squares.sum(dtype=float) / len(rows))
    # With shares s = (sum + prior) / total, this is Σ s ln(gs); most sums are zero.
    totals = np.bincount(sums.indices, sums.data, d) / prior + len(sizes)
    filled = sums.data.astype(float) / prior + 1
    entropies = np.bincount(sums.indices, filled * np.log(filled), d)
    divergence = np.maximum(entropies / totals - np.log(totals / len(sizes)), 1e-9)
    return np.sqrt(divergence * squares.sum() / (divergence @ squares))


def _whitened(
    data: Centred, codes: np.ndarray, directions: np.ndarray, ridge: float
) -> tuple[np.ndarray, np.ndarray]:
    """The directions under which the pooled covariance (W + ρI) / n is I, and the centres."""
    centres, within = scatter(data.project(directions).T, codes)
    root = np.linalg.cholesky((within + ridge * directions @ directions.T) / len(codes))
    return np.linalg.solve(root, directions), np.linalg.solve(root, centres)


def _head_pace(codes: np.ndarray) -> float:
    """The softmax's own weights see every document, so they are stored larger to move slower."""
    return 1 / np.sqrt(len(codes))


def _softmax_loss(
    data: Centred, codes: np.ndarray, freedom: np.ndarray, penalty: float, k: int
) -> Callable[[np.ndarray], tuple[float, np.ndarray]]:
    """The loss and its gradient, over the directions, the class vectors and the biases."""
    g, own, pace = codes.max() + 1, (codes, np.arange(len(codes))), _head_pace(codes)

    def loss(packed: np.ndarray) -> tuple[float, np.ndarray]:
        weights = packed[: k * len(freedom)].reshape(k, -1)
        vectors = packed[weights.size : -g].reshape(k, g) * pace
        points = data.project(weights * freedom)
        logits = vectors.T @ points + packed[-g:, None] * (_BIAS_PACE * pace)
        logits -= logits.max(axis=0)
        errors = np.exp(logits)
        totals = errors.sum(axis=0)
        errors /= totals
        errors[own] -= 1
        # The penalty falls on each class's weights over the terms, however they are factored.
        centred = vectors - vectors.mean(axis=1, keepdims=True)
        metric, gram = penalty / g * centred @ centred.T, weights @ weights.T
        slopes = [
            data.pull_back(vectors @ errors) * freedom + metric @ weights,
            (points @ errors.T + penalty / g * gram @ centred) * pace,
            errors.sum(axis=1) * (_BIAS_PACE * pace),
        ]
        value = np.log(totals).sum() - logits[own].sum() + (metric * gram).sum() / 2
        return value, np.concatenate([part.ravel() for part in slopes])

    return loss
