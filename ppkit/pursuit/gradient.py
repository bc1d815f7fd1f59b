"""Two gradient stages that may follow a search: `polish` in its space, `refine` over all terms."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from ppkit.pursuit.indices import class_sums, pairwise, pairwise_slope, scatter
from ppkit.pursuit.linear import Centred
from ppkit.pursuit.ridge import RidgeSpace
from ppkit.pursuit.searches import Swarm


def polish(swarm: Swarm, space: RidgeSpace, frames: np.ndarray) -> tuple[np.ndarray, float]:
    """Climb the index from all the frames at once; give the best summit and its score."""

    def slope(frames: np.ndarray) -> np.ndarray:
        if swarm.index is pairwise:
            raw = pairwise_slope(space.moments(frames)) @ space.centres.T
            return raw - raw @ frames.mT @ frames
        nudges = 1e-6 * np.eye(frames[0].size).reshape(-1, *frames.shape[1:])
        with np.errstate(invalid="ignore"):
            rises = [
                swarm.score(space.confine(frame + nudges))
                - swarm.score(space.confine(frame - nudges))
                for frame in frames
            ]
        return np.nan_to_num(rises, posinf=0, neginf=0).reshape(frames.shape) / 2e-6

    def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.einsum("pkm,pkm->p", a, b)[:, None, None]

    scores, slopes = swarm.score(frames), slope(frames)
    rates = 0.1 / np.sqrt(dot(slopes, slopes) + 1e-300)
    for _ in range(100):
        moves = rates * slopes
        if dot(moves, moves).max() < 1e-10:
            break
        trials = space.confine(frames + moves)
        trial_scores, trial_slopes = swarm.score(trials), slope(trials)
        better = trial_scores > scores
        # Barzilai and Borwein's step, at most a radian long.
        bend = np.abs(dot(moves, slopes - trial_slopes)) + 1e-300
        longest = 1 / np.sqrt(dot(trial_slopes, trial_slopes) + 1e-300)
        secant = np.minimum(dot(moves, moves) / bend, longest)
        rates = np.where(better[:, None, None], secant, rates / 4)
        frames[better], slopes[better] = trials[better], trial_slopes[better]
        scores[better] = trial_scores[better]
    return frames[scores.argmax()], float(scores.max())


def refine(data: Centred, codes: np.ndarray, directions: np.ndarray, ridge: float) -> np.ndarray:
    """Minimise the log loss of a softmax on the map, moving every term's weight.

    The indices are least-squares criteria, which spend effort on documents that are already on
    the right side; this loss does not. The search's arrangement of the classes is the start.
    """
    freedom = _term_freedom(data, codes)
    loss = _softmax_loss(data, codes, freedom, 0.2 * ridge, len(directions))
    centres, _ = scatter(data.project(directions).T, codes)
    whiten = np.linalg.inv(np.linalg.cholesky(_spread(data, codes, directions, ridge)))
    directions, centres = whiten @ directions, whiten @ centres
    # Start from the Gaussian classifier of the map at half its confidence, with class
    # vectors of about unit length.
    radius = np.sqrt(np.vecdot(centres, centres).sum() / centres.shape[1])
    start = [
        directions * (radius / 2) / np.maximum(freedom, 0.3),
        centres / radius / _head_scale(codes),
        -np.vecdot(centres.T, centres.T) / 4 / _head_scale(codes) / 9,
    ]
    result = minimize(
        loss,
        np.concatenate([part.ravel() for part in start]),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": 30, "maxcor": 5},
    )
    refined = result.x[: directions.size].reshape(directions.shape) * freedom
    refined = np.linalg.solve(np.linalg.cholesky(_spread(data, codes, refined, ridge)), refined)
    centres, _ = scatter(data.project(refined).T, codes)
    return np.linalg.eigh(centres @ centres.T)[1][:, ::-1].T @ refined  # its discriminant axes


def _spread(data: Centred, codes: np.ndarray, directions: np.ndarray, ridge: float) -> np.ndarray:
    """The pooled covariance (W + ρI) / n of a map."""
    within = scatter(data.project(directions).T, codes)[1]
    return (within + ridge * directions @ directions.T) / len(codes)


def _head_scale(codes: np.ndarray) -> float:
    """The softmax's own weights see every document, so they are stored larger to move slower."""
    return 1 / np.sqrt(len(codes))


def _term_freedom(data: Centred, codes: np.ndarray) -> np.ndarray:
    """How far each term's weight may move: more, the less evenly the classes share the term."""
    X, sizes = data.X, np.bincount(codes)
    squares = np.bincount(X.indices, X.data**2, X.shape[1])
    shares = class_sums(X, codes) * (sizes.mean() / sizes[:, None])
    shares += 0.1 * np.sqrt(squares.sum() / len(codes))
    shares /= shares.sum(axis=0)
    divergence = np.maximum((shares * np.log(shares * len(sizes))).sum(axis=0), 1e-9)
    return np.sqrt(divergence * squares.sum() / (divergence @ squares))


def _softmax_loss(
    data: Centred, codes: np.ndarray, freedom: np.ndarray, penalty: float, k: int
) -> Callable[[np.ndarray], tuple[float, np.ndarray]]:
    """The loss and its gradient, over the directions, the class vectors and the biases."""
    g, own, scale = codes.max() + 1, (codes, np.arange(len(codes))), _head_scale(codes)

    def loss(packed: np.ndarray) -> tuple[float, np.ndarray]:
        weights = packed[: k * len(freedom)].reshape(k, -1)
        vectors = packed[weights.size : -g].reshape(k, g) * scale
        points = data.project(weights * freedom)
        logits = vectors.T @ points + packed[-g:, None] * (9 * scale)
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
            (points @ errors.T + penalty / g * gram @ centred) * scale,
            errors.sum(axis=1) * (9 * scale),
        ]
        value = np.log(totals).sum() - logits[own].sum() + (metric * gram).sum() / 2
        return value, np.concatenate([part.ravel() for part in slopes])

    return loss
