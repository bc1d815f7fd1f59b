"""The repaired search space: orthonormal frames in the whitened span of the ridge solutions."""

import numpy as np
from scipy.linalg import eigh

from ppkit.pursuit.indices import Moments, scatter
from ppkit.pursuit.linear import Centred, signs, unit_rows

# Multiples of ρ. The first alone holds the best directions; the rest let f₁ and f₂ trade off.
RIDGE_LADDER = (1, 0.3, 3, 30)
_SINGULAR = "the within-class scatter is singular, so ridge={} is too small; raise it"


class RidgeSpace:
    """W becomes W + ρI, and an evaluation no longer depends on the size of the corpus."""

    speed_limits = (-1e6, 1e6)  # no clipping, short of overflow

    def __init__(
        self, data: Centred, codes: np.ndarray, ridge: float, ladder: tuple = RIDGE_LADDER
    ):
        self.sizes = np.bincount(codes)
        if ridge == 0 and data.X.shape[1] > len(codes) - len(self.sizes):
            raise ValueError(_SINGULAR.format(ridge))
        contrasts = data.class_contrasts(codes)
        if not len(contrasts):
            raise ValueError("all classes have the same centre, so no direction separates them")
        ridges = list(dict.fromkeys(ridge * step for step in ladder))
        span = data.ridge_solutions(contrasts, ridges)
        points = data.project(span)
        centres, within = scatter(points.T, codes)
        gram = span @ span.T
        within += ridge * gram
        mix = _whitening(points @ points.T + ridge * gram, within, ridge)
        self.rank = min(len(contrasts), len(mix))  # how many axes can separate classes

        # A swarm draws its numbers coordinate by coordinate, so the axes matter. Ordering them
        # by ridge, and within a ridge by discriminant, brings the Pareto front near a few of them.
        rungs = (within @ mix.T).reshape(len(ridges), len(contrasts), -1)
        discriminants = np.linalg.svd((mix @ centres).T)[2][: self.rank]
        rungs = np.linalg.lstsq(rungs[0].T, discriminants.T)[0].T @ rungs
        turn = np.linalg.qr(np.vstack(list(rungs)).T, mode="complete")[0].T
        turn *= signs(turn @ mix @ span)
        mix = turn @ mix

        self.basis, self.centres, self._points = mix @ span, mix @ centres, mix @ points
        self._gram = self.basis @ self.basis.T
        self._rungs = rungs @ turn.T * signs(rungs[0] @ turn.T)
        self.reach = 2 / np.sqrt(len(self.basis))

    def start(self, particles: int, directions: int, rng: np.random.Generator) -> np.ndarray:
        """The ridge solutions for random contrasts of the classes, each ridge in turn."""
        rungs = self._rungs[np.arange(particles) % len(self._rungs)]
        return self.confine(rng.standard_normal((particles, directions, self.rank)) @ rungs)

    def confine(self, positions: np.ndarray) -> np.ndarray:
        return _nearest_frames(positions)

    def align(self, leaders: np.ndarray, positions: np.ndarray) -> np.ndarray:
        return _nearest_frames(positions @ leaders.mT) @ leaders  # Procrustes

    def moments(self, positions: np.ndarray) -> Moments:
        def points(particle: int) -> np.ndarray:
            frame = positions[particle]
            return (frame @ self._points).T / np.sqrt(self._square_lengths(frame))

        p, k, _ = positions.shape
        identity = np.eye(k)[None].repeat(p, axis=0)
        return Moments(positions @ self.centres, identity, self.sizes, points, whitened=True)

    def objectives(self, positions: np.ndarray, moments: Moments) -> np.ndarray:
        """Eq. 6 and 7 with each direction at unit length in term space."""
        shrink = 1 / self._square_lengths(positions)
        spread = np.vecdot(moments.centres, moments.centres)
        return np.sqrt(np.column_stack([np.vecdot(spread, shrink), shrink.sum(axis=1)]))

    def _square_lengths(self, frames: np.ndarray) -> np.ndarray:
        return np.vecdot(frames @ self._gram, frames)

    def directions(self, position: np.ndarray) -> np.ndarray:
        return unit_rows(position @ self.basis)

    def discriminant_axes(self, frame: np.ndarray, by_size: bool) -> np.ndarray:
        """Turn a frame to the eigenvectors of B (if `by_size`) or B₀, the largest first."""
        centres = frame @ self.centres
        weighted = centres * self.sizes if by_size else centres
        return np.linalg.eigh(weighted @ centres.T)[1][:, ::-1].T @ frame

    def exact_front(self, points: int = 400) -> np.ndarray:
        """(f₁, f₂) along the one-direction Pareto front: the top eigenvector of B₀ − μW."""
        spread, identity = self.centres @ self.centres.T, np.eye(len(self.basis))
        mus = np.r_[0, np.geomspace(1e-3, 1e3, points - 1)] * np.linalg.norm(spread, 2)
        best = [eigh(spread - mu * identity, self._gram)[1][:, -1] for mu in mus]
        positions = unit_rows(np.array(best))[:, None]
        return self.objectives(positions, self.moments(positions))


def _whitening(total: np.ndarray, within: np.ndarray, ridge: float) -> np.ndarray:
    """Independent combinations of the span's vectors under which `within` is the identity."""
    scale = np.sqrt(np.diag(total))
    values, vectors = np.linalg.eigh(total / np.outer(scale, scale))
    independent = values > 1e-9 * values[-1]
    mix = (vectors[:, independent] / np.sqrt(values[independent])).T / scale
    values, vectors = np.linalg.eigh(mix @ within @ mix.T)
    if values[0] < 1e-14:
        raise ValueError(_SINGULAR.format(ridge))
    return (vectors / np.sqrt(values)).T @ mix


def _nearest_frames(matrices: np.ndarray) -> np.ndarray:
    if matrices.shape[1] == 1:
        return unit_rows(matrices + 1e-100)  # so that zero has a direction too
    left, _, right = np.linalg.svd(matrices, full_matrices=False)
    return left @ right
