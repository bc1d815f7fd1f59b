"""Paper 1's searches: PSO, CPSO, MOPSO and MOCPSO (eq. 3, §3.2), in its own space (§3.3).

    >>> from itertools import islice
    >>> X, y = np.array([[0, 1], [0.1, 5], [1, 2], [0.9, 4]]), ["a", "a", "b", "b"]
    >>> generations = list(islice(mocpso(Swarm(Box(X, y), seed=0)), 500))
    >>> generations[-1].best.shape
    (1, 2)

That is the method as printed, and it seldom betters its first generation: notebook 06 shows why.
`ProjectionPursuit(search="mocpso")` runs the same lines in a repaired space, where they work.

A particle's position is k directions, so a swarm's positions have the shape (particles,
directions, coordinates). A search yields its state once in each generation, for ever, and the
caller decides when to stop. Notebook 04 explains it.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from ppkit.chaos import chaotic_stream
from ppkit.fast import compiled, copy_rows
from ppkit.fast.numbers import clipped
from ppkit.fast.streams import Stream, uniform_stream
from ppkit.indices import Index, Moments, between, distance, within

PARTICLES, GENERATIONS, INERTIA, C1, C2 = 21, 500, 0.6, 1.7, 1.7  # §3.3
CAPACITY = 100  # of the archive; the paper gives none


# How a particle moves


class Particles(NamedTuple):
    positions: np.ndarray
    velocities: np.ndarray
    own_best: np.ndarray  # the best position that each has visited

    @classmethod
    def at_rest(cls, positions: np.ndarray) -> "Particles":
        return cls(positions, np.zeros_like(positions), positions.copy())


@compiled
def move(
    particles: Particles, leaders: np.ndarray, cm: np.ndarray, weights: np.ndarray, limits: tuple
) -> np.ndarray:
    """Eq. 3: change the velocities, within their limits, and return the next positions.

    There is a leader for each particle, or one for all. `cm` has two numbers for each coordinate.
    """
    inertia, c1, c2 = weights
    slowest, fastest = limits
    moved = np.empty_like(particles.positions)
    for i, k in np.ndindex(moved.shape[:2]):  # each direction of each particle
        x, v = particles.positions[i, k], particles.velocities[i, k]
        p, g = particles.own_best[i, k], leaders[i % len(leaders), k]
        cm1, cm2, new_x = cm[0, i, k], cm[1, i, k], moved[i, k]
        for j in range(len(x)):
            speed = inertia * v[j] + c1 * cm1[j] * (p[j] - x[j]) + c2 * cm2[j] * (g[j] - x[j])
            v[j] = clipped(speed, slowest, fastest)
            new_x[j] = x[j] + v[j]
    return moved


# Where it lives


class Space(Protocol):
    """What a swarm asks of a space. `Box` is the paper's; pursuit/ridge.py has the repaired one."""

    def start(self, particles: int, directions: int, rng: np.random.Generator) -> np.ndarray:
        """Random positions."""

    def confine(self, positions: np.ndarray) -> np.ndarray:
        """Bring moved positions back inside, perhaps in place."""

    def fly(
        self, particles: Particles, leaders: np.ndarray, cm: np.ndarray, weights: np.ndarray
    ) -> Particles:
        """`move` the particles under this space's speed limits, and `confine` them."""

    def moments(self, positions: np.ndarray) -> Moments:
        """Project the documents by each particle."""

    def objectives(self, positions: np.ndarray, moments: Moments) -> np.ndarray:
        """A row of f₁ and f₂ for each particle."""


class Box:
    """The space as printed: a coordinate for each term, with positions and velocities in [0, 1]."""

    def __init__(self, X: np.ndarray | sparse.csr_matrix, y: np.ndarray):
        from ppkit.fast.projection import Projector  # no other space needs Numba's internals

        codes = np.unique(np.asarray(y), return_inverse=True)[1]
        self.size = X.shape[1]
        self._project, self._sizes = Projector(X, codes), np.bincount(codes)

    def start(self, particles: int, directions: int, rng: np.random.Generator) -> np.ndarray:
        return rng.random((particles, directions, self.size), np.float32)

    def confine(self, positions: np.ndarray) -> np.ndarray:
        return np.clip(positions, 0, 1, out=positions)

    def fly(
        self, particles: Particles, leaders: np.ndarray, cm: np.ndarray, weights: np.ndarray
    ) -> Particles:
        limits = np.float32(0), np.float32(1)  # so no coordinate can ever fall
        moved = move(particles, leaders, cm, weights, limits)
        return particles._replace(positions=self.confine(moved))

    def moments(self, positions: np.ndarray) -> Moments:
        centres, scatter, points = self._project(positions)
        overall = centres @ self._sizes / self._sizes.sum()
        return Moments(centres - overall[:, :, None], scatter, self._sizes, points)

    def objectives(self, positions: np.ndarray, moments: Moments) -> np.ndarray:
        return np.column_stack([between(moments), within(moments)])


@dataclass
class Swarm:
    """All that a search is handed: the problem, the paper's settings, and its numbers."""

    space: Space
    index: Index = distance
    n_directions: int = 1
    n_particles: int = PARTICLES
    inertia: float = INERTIA
    c1: float = C1
    c2: float = C2
    chaotic_map: Callable[[np.random.Generator], Stream] = chaotic_stream
    seed: int | Sequence[int] | None = None

    def __post_init__(self) -> None:
        self.evaluations = 0
        self.rng, self._for_numbers = np.random.default_rng(self.seed).spawn(2)
        self.stream = uniform_stream(deepcopy(self._for_numbers))  # gives CM₁ and CM₂

    @cached_property
    def chaos(self) -> Stream:
        return self.chaotic_map(self._for_numbers)

    def start(self) -> np.ndarray:
        return self.space.start(self.n_particles, self.n_directions, self.rng)

    def moments(self, positions: np.ndarray) -> Moments:
        """Project the documents. That is one *evaluation* for each particle."""
        self.evaluations += len(positions)
        return self.space.moments(positions)

    def score(self, positions: np.ndarray, moments: Moments | None = None) -> np.ndarray:
        """The index of each particle; where it is undefined, the worst."""
        scores = self.index(moments or self.moments(positions))
        return np.where(np.isnan(scores), -np.inf, scores)

    def objectives(self, positions: np.ndarray) -> np.ndarray:
        """A row of f₁ and f₂ for each particle."""
        return self.space.objectives(positions, self.moments(positions))

    def evaluate(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The objectives and the index, for the price of one."""
        moments = self.moments(positions)
        return self.space.objectives(positions, moments), self.score(positions, moments)

    def advance(self, particles: Particles, leaders: np.ndarray) -> Particles:
        """One generation's flight: draw fresh CM₁ and CM₂, and let the space apply eq. 3."""
        x = particles.positions
        cm = self.stream(2, x.size).reshape(2, *x.shape)
        weights = np.array([self.inertia, self.c1, self.c2], x.dtype)
        return self.space.fly(particles, leaders, cm, weights)


class Generation(NamedTuple):
    positions: np.ndarray
    best: np.ndarray  # the answer so far
    score: float = np.nan  # its index
    archive: "Archive | None" = None
    evaluations: int = 0  # so far; only `ProjectionPursuit.begin` fills it in


# One objective


class OwnBests:
    """Each particle's best position so far, and the index there. It writes into `positions`."""

    def __init__(self, positions: np.ndarray):
        self.positions, self.scores = positions, np.full(len(positions), -np.inf)

    def record(self, positions: np.ndarray, scores: np.ndarray) -> Generation:
        better = scores > self.scores
        copy_rows(self.positions, positions, better)
        self.scores[better] = scores[better]
        best = self.scores.argmax()
        return Generation(positions, self.positions[best].copy(), float(self.scores[best]))


def pso(swarm: Swarm) -> Iterator[Generation]:
    """Particle swarm optimisation: all follow the best position that any has found."""
    particles = Particles.at_rest(swarm.start())
    own = OwnBests(particles.own_best)  # keeps that array up to date
    while True:
        state = own.record(particles.positions, swarm.score(particles.positions))
        yield state
        particles = swarm.advance(particles, leaders=state.best[None])


def cpso(swarm: Swarm) -> Iterator[Generation]:
    """Chaotic PSO: CM₁ and CM₂ come from the chaotic map. Nothing else differs."""
    swarm.stream = swarm.chaos
    return pso(swarm)


# Two objectives (§3.2): f₁ is maximised, and f₂ minimised


def dominates(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Is the first no worse in both objectives, and better in one?"""
    gains = (first - second) * (1, -1)
    return (gains >= 0).all(axis=-1) & (gains > 0).any(axis=-1)


def non_dominated(objectives: np.ndarray) -> np.ndarray:
    """The rows that no other dominates, by falling f₁: each has less f₂ than all before it."""
    order = np.lexsort((objectives[:, 1], -objectives[:, 0]))
    f2 = objectives[order, 1]
    least_before = np.append(np.inf, np.minimum.accumulate(f2)[:-1])
    return order[f2 < least_before]


@compiled
def least_crowded(front: np.ndarray, capacity: int) -> np.ndarray:
    """The rows left after dropping, one at a time, that whose neighbours are nearest each other."""
    kept = np.arange(len(front))
    range1, range2 = front[0, 0] - front[-1, 0], front[0, 1] - front[-1, 1]
    for size in range(len(front), capacity, -1):
        least, crowded = np.inf, 1
        for i in range(1, size - 1):  # the two ends always stay
            before, after = kept[i - 1], kept[i + 1]
            room = (front[before, 0] - front[after, 0]) / range1
            room += (front[before, 1] - front[after, 1]) / range2
            if room < least:
                least, crowded = room, i
        for i in range(crowded, size - 1):
            kept[i] = kept[i + 1]
    return kept[:capacity]


class Archive(NamedTuple):
    """The positions that nothing has dominated so far, by falling f₁; if too many, thinned."""

    positions: tuple[np.ndarray, ...] = ()
    objectives: np.ndarray = np.empty((0, 2))
    scores: np.ndarray = np.empty(0)
    capacity: int = CAPACITY

    def admit(self, positions: np.ndarray, objectives: np.ndarray, scores: np.ndarray) -> "Archive":
        """The archive after these candidates. Of equal points, the earliest stays."""
        old = len(self.positions)
        objectives = np.vstack([self.objectives, objectives])
        scores = np.append(self.scores, scores)
        kept = non_dominated(objectives)
        if len(kept) > self.capacity:
            kept = kept[least_crowded(objectives[kept], self.capacity)]
        members = [self.positions[i] if i < old else positions[i - old].copy() for i in kept]
        return Archive(tuple(members), objectives[kept], scores[kept], self.capacity)

    def best(self, count: int) -> np.ndarray:
        """The best few members as the axes of one map: the paper's "2-a" and "3-a" (§3.1.4)."""
        ranked = np.argsort(-self.scores, kind="stable")[:count]
        return np.vstack([self.positions[i] for i in ranked])


def mopso(swarm: Swarm) -> Iterator[Generation]:
    """Multi-objective PSO: each particle follows a random member of the archive.

    The index only picks the answer from the archive.
    """
    particles, archive = Particles.at_rest(swarm.start()), Archive()
    own_objectives = np.tile([-np.inf, np.inf], (swarm.n_particles, 1))
    while True:
        positions = particles.positions
        objectives, scores = swarm.evaluate(positions)

        better = dominates(objectives, own_objectives)
        copy_rows(particles.own_best, positions, better)
        own_objectives[better] = objectives[better]

        archive = archive.admit(positions, objectives, scores)
        best = archive.scores.argmax()
        yield Generation(positions, archive.positions[best], float(archive.scores[best]), archive)

        chosen = swarm.rng.integers(len(archive.positions), size=swarm.n_particles)
        leaders = np.array([archive.positions[i] for i in chosen.tolist()])
        particles = swarm.advance(particles, leaders)


def mocpso(swarm: Swarm) -> Iterator[Generation]:
    """The paper's method: MOPSO, with CM₁ and CM₂ from the chaotic map."""
    swarm.stream = swarm.chaos
    return mopso(swarm)
