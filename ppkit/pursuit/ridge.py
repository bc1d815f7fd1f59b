"""The repaired search space: orthonormal frames in the whitened span of the ridge solutions."""

import math

import numpy as np

from ppkit.base import UnsuitableError
from ppkit.indices import Index, Moments, distance, scatter
from ppkit.pursuit.indices import INDICES, lda
from ppkit.pursuit.linear import Centred, signs, unit_rows
from ppkit.swarms import Particles, move

# Multiples of ρ. The first alone holds the best directions; the rest let f₁ and f₂ trade off.
RIDGE_LADDER = (1, 0.3, 3, 30)
_WIDE, _COMPONENTS = 100, 20  # of a table with more columns, only so many components are searched
_SINGULAR = "the within-class scatter is singular, so ridge={} is too small; raise it"


class RidgeSpace:
    """W becomes W + ρI, and an evaluation no longer depends on the size of the corpus.

    `size` cuts the span short, or widens it with principal components. Its first g − 1 vectors
    hold the optimum, so that only the search gets harder. `whole` is for indices that may want
    any direction: the span is then the whole table, or if that is wide its leading components.
    """

    n_directions = 1
    has_papers_objectives = True

    def __init__(
        self, data: Centred, codes: np.ndarray, ridge: float, size: int | None, whole: bool = False
    ):
        self._data, self._codes, self._sizes = data, codes, np.bincount(codes)
        if ridge == 0 and data.X.shape[1] > len(codes) - len(self._sizes) and codes.any():
            raise ValueError(_SINGULAR.format(ridge))
        contrasts = data.class_contrasts(codes)
        span = _span(data, contrasts, ridge, size, whole)
        points = data.project(span)
        centres, within = scatter(points.T, codes)
        gram = span @ span.T
        mix = _whitening(points @ points.T + ridge * gram, within + ridge * gram, ridge)
        self.size, self.rank = len(mix), len(mix) if whole else min(len(contrasts), len(mix))
        # A swarm draws its numbers axis by axis. Turned at random, no axis hints at the answer.
        turn = np.linalg.qr(np.random.default_rng(0).standard_normal((self.size, self.size)))[0]
        mix = turn @ (mix * signs(mix @ span))

        self.basis, self.centres, self.points = mix @ span, mix @ centres, mix @ points
        self._gram = self.basis @ self.basis.T
        self.reach = 2 / np.sqrt(self.size)

    def start(self, particles: int, directions: int, rng: np.random.Generator) -> np.ndarray:
        return self.confine(rng.standard_normal((particles, directions, self.size)))

    def confine(self, positions: np.ndarray) -> np.ndarray:
        return _nearest_frames(positions)

    def align(self, leaders: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Each leader, turned within its own view to lie nearest to its particle."""
        return _nearest_frames(positions @ leaders.mT) @ leaders  # Procrustes

    def fly(
        self, particles: Particles, leaders: np.ndarray, cm: np.ndarray, weights: np.ndarray
    ) -> Particles:
        """The velocity becomes the step that was really taken, and needs no other limit.

        What points off the sphere would otherwise grow, and pin the particle.
        """
        old = particles.positions
        new = self.confine(
            move(particles, self.align(leaders, old), cm, weights, (-np.inf, np.inf))
        )
        return Particles(new, new - old, particles.own_best)

    def moments(self, positions: np.ndarray) -> Moments:
        def points(particle: int) -> np.ndarray:
            frame = positions[particle]
            return (frame @ self.points).T / np.sqrt(self._square_lengths(frame))

        p, k, _ = positions.shape
        identity = np.eye(k)[None].repeat(p, axis=0)
        return Moments(positions @ self.centres, identity, self._sizes, points, whitened=True)

    def objectives(self, positions: np.ndarray, moments: Moments) -> np.ndarray:
        """Eq. 6 and 7 with each direction at unit length in term space."""
        shrink = 1 / self._square_lengths(positions)
        spread = np.vecdot(moments.centres, moments.centres)
        return np.sqrt(np.column_stack([np.vecdot(spread, shrink), shrink.sum(axis=1)]))

    def _square_lengths(self, frames: np.ndarray) -> np.ndarray:
        return np.vecdot(frames @ self._gram, frames)

    def directions(self, position: np.ndarray) -> np.ndarray:
        return unit_rows(position @ self.basis)

    def solves(self, index: Index) -> bool:
        """For D and the LDA index, `turn` puts the best axes of the whole space first."""
        return index in (distance, lda)

    def exact_front(self) -> np.ndarray | None:
        """The top eigenvector of B₀ − μW as μ runs from 0 upward, at unit length in term space.

        None is known for several directions, or for a user's objectives.
        """
        if self.n_directions > 1 or not self.has_papers_objectives:
            return None
        values, axes = np.linalg.eigh(self._gram)  # along these axes W is diagonal, 1 / values
        centres = axes.T @ self.centres
        best = []
        # That eigenvector is (W + tI)⁻¹ times a mix of the centres, for some t above −min W.
        for shift in np.geomspace(1e-6, 1e4, 300):
            solved = centres / (1 + (shift - 1) * values / values[-1])[:, None]
            best.append(axes @ solved @ np.linalg.eigh(centres.T @ solved)[1][:, -1])
        positions = unit_rows(np.array(best))[:, None]
        return RidgeSpace.objectives(self, positions, RidgeSpace.moments(self, positions))

    def turn(self, position: np.ndarray, index: Index) -> np.ndarray:
        """To the eigenvectors of B for the LDA index, and of B₀ for the others."""
        if index not in INDICES.values():
            return position
        centres = position @ self.centres
        weighted = centres * self._sizes if index is lda else centres
        return np.linalg.eigh(weighted @ centres.T)[1][:, ::-1].T @ position

    def complete(self, directions: np.ndarray, count: int, index: Index) -> np.ndarray:
        """The first class lies left and below. Axes beyond g − 1 are principal components."""
        if index in INDICES.values():
            first = self._data.project(directions)[:, self._codes == 0].sum(axis=1, keepdims=True)
            directions = np.where(first > 0, -directions, directions)
        if missing := count - len(directions):
            extra = self._data.remaining_components(directions, missing)
            directions = np.vstack([directions, extra * signs(extra)])
        return directions


def _span(
    data: Centred, contrasts: np.ndarray, ridge: float, size: int | None, whole: bool
) -> np.ndarray:
    n, d = data.X.shape
    if whole and not size and d <= min(_WIDE, n // 2):
        return np.eye(d)[data.column_scatter() > 0]
    span = np.empty((0, d))
    if len(contrasts):
        ridges = list(dict.fromkeys(ridge * step for step in RIDGE_LADDER))
        rungs = len(ridges) if size is None else math.ceil(size / len(contrasts))
        span = data.ridge_solutions(contrasts, ridges[:rungs])[:size]
    elif not whole:
        raise UnsuitableError("all classes have the same centre, so no direction parts them")
    missing = size - len(span) if size else _COMPONENTS * whole
    return np.vstack([span, data.leading_components(missing)]) if missing > 0 else span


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
    if matrices.shape[-2] == 1:
        return unit_rows(matrices + 1e-100)  # so that zero has a direction too
    left, _, right = np.linalg.svd(matrices, full_matrices=False)
    return left @ right
