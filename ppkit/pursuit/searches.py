"""The searches. Each yields its particles once per generation; the caller decides when to stop."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ppkit.chaos import Stream
from ppkit.fast import compiled
from ppkit.fast.numbers import clipped
from ppkit.pursuit.archive import Archive, dominates
from ppkit.pursuit.indices import Index, Moments
from ppkit.pursuit.space import Space

_SUBSWARMS = 4  # in MCPSO: a master and three slaves
_C3 = 0.8  # the slaves' pull on the master
_CROSSOVER_RATE = 0.9
_MUTATION_RATE = 0.2


class Generation(NamedTuple):
    positions: np.ndarray
    best: np.ndarray  # the answer so far
    score: float  # its index
    archive: Archive | None = None
    evaluations: int = 0  # so far; filled in by the caller


@dataclass
class Swarm:
    """All that a search is handed. Chaos is only a choice of `stream`."""

    space: Space
    index: Index
    rng: np.random.Generator
    stream: Stream
    n_directions: int
    n_particles: int
    n_generations: int
    inertias: tuple[float, float]  # the first and the last
    c1: float
    c2: float
    evaluations: int = 0

    @property
    def progress(self) -> float:
        """From 0 at the first move to 1 at the last."""
        return min((self.evaluations / self.n_particles - 1) / max(self.n_generations - 2, 1), 1)

    @property
    def inertia(self) -> float:
        first, last = self.inertias
        return first + (last - first) * self.progress

    def cooled(self, first: float, last: float) -> float:
        """The present value of a geometric schedule."""
        return first * (last / first) ** self.progress

    def start(self) -> np.ndarray:
        return self.space.start(self.n_particles, self.n_directions, self.rng)

    def score(self, positions: np.ndarray, moments: Moments | None = None) -> np.ndarray:
        """The index of each particle; where it is undefined, the worst."""
        self.evaluations += len(positions)
        scores = self.index(moments or self.space.moments(positions))
        return np.where(np.isnan(scores), -np.inf, scores)

    def random(self, like: np.ndarray) -> np.ndarray:
        """A number in [0, 1] for each coordinate: chaotic, if the swarm is."""
        return self.stream(1, like.size).reshape(like.shape)

    def fly(
        self,
        positions: np.ndarray,
        velocities: np.ndarray,
        own_best: np.ndarray,
        leaders: np.ndarray,
        inertia: float | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The next positions and velocities (eq. 3)."""
        moved = np.empty_like(positions)
        arrays = (positions, velocities, own_best, self.space.align(leaders, positions), moved)
        settings = (self.inertia if inertia is None else inertia, self.c1, self.c2)
        _fly(
            *(array.reshape(len(array), -1) for array in arrays),
            self.stream(2, positions.size).reshape(2, len(positions), -1),
            *map(positions.dtype.type, settings + self.space.speed_limits),
        )
        moved = self.space.confine(moved)
        return moved, self.space.carry(velocities, positions, moved)


Search = Callable[[Swarm], Iterator[Generation]]


@compiled
def _fly(
    positions: np.ndarray,
    velocities: np.ndarray,
    own_best: np.ndarray,
    leaders: np.ndarray,
    moved: np.ndarray,
    numbers: np.ndarray,
    w: float,
    c1: float,
    c2: float,
    slowest: float,
    fastest: float,
) -> None:
    for i in range(len(positions)):
        x, v, p, g = positions[i], velocities[i], own_best[i], leaders[i % len(leaders)]
        cm1, cm2, new = numbers[0, i], numbers[1, i], moved[i]
        for j in range(len(x)):
            speed = w * v[j] + c1 * cm1[j] * (p[j] - x[j]) + c2 * cm2[j] * (g[j] - x[j])  # eq. 3
            v[j] = clipped(speed, slowest, fastest)
            new[j] = x[j] + v[j]


class _Memory:
    """Each particle's best position and score."""

    def __init__(self, positions: np.ndarray):
        self.positions, self.scores = positions.copy(), np.full(len(positions), -np.inf)

    def record(self, positions: np.ndarray, scores: np.ndarray) -> Generation:
        better = scores > self.scores
        _copy_rows(self.positions, positions, better)
        self.scores[better] = scores[better]
        best = self.scores.argmax()
        return Generation(positions, self.positions[best].copy(), float(self.scores[best]))


def _copy_rows(target: np.ndarray, source: np.ndarray, chosen: np.ndarray) -> None:
    for row in np.flatnonzero(chosen).tolist():  # a mask would copy each row twice
        target[row] = source[row]


def pso(swarm: Swarm) -> Iterator[Generation]:
    """Particle swarm optimisation, led by the best position found so far."""
    positions = swarm.start()
    velocities, own = np.zeros_like(positions), _Memory(positions)
    while True:
        yield (state := own.record(positions, swarm.score(positions)))
        positions, velocities = swarm.fly(positions, velocities, own.positions, state.best[None])


def mopso(swarm: Swarm) -> Iterator[Generation]:
    """Multi-objective PSO (§3.2) on f₁ and f₂. The index only ranks the archive."""
    positions, archive = swarm.start(), Archive()
    velocities, own_best = np.zeros_like(positions), positions.copy()
    own_objectives = np.tile([-np.inf, np.inf], (len(positions), 1))
    while True:
        moments = swarm.space.moments(positions)
        objectives = swarm.space.objectives(positions, moments)
        better = dominates(objectives, own_objectives)
        _copy_rows(own_best, positions, better)
        own_objectives[better] = objectives[better]
        archive = archive.admit(positions, objectives, swarm.score(positions, moments))
        best = archive.scores.argmax()
        yield Generation(positions, archive.positions[best], float(archive.scores[best]), archive)
        chosen = swarm.rng.integers(len(archive.positions), size=len(positions))
        leaders = np.array([archive.positions[i] for i in chosen.tolist()])
        positions, velocities = swarm.fly(positions, velocities, own_best, leaders)


def mcpso(swarm: Swarm) -> Iterator[Generation]:
    """Multi-swarm cooperative PSO: slave swarms run PSO, and their best also pulls the master."""
    if swarm.n_particles < _SUBSWARMS:
        raise ValueError(f"search='mcpso' needs n_particles ≥ {_SUBSWARMS}, one for each swarm")
    positions = swarm.start()
    velocities, own = np.zeros_like(positions), _Memory(positions)
    home = np.arange(len(positions)) % _SUBSWARMS
    subswarms = master, *_ = [np.flatnonzero(home == number) for number in range(_SUBSWARMS)]
    while True:
        yield own.record(positions, swarm.score(positions))
        bests = np.array([rows[own.scores[rows].argmax()] for rows in subswarms])
        best_slave = own.positions[bests[1:][own.scores[bests[1:]].argmax()]]
        pull = swarm.space.align(best_slave[None], positions[master]) - positions[master]
        velocities *= swarm.inertia
        velocities[master] += _C3 * swarm.random(pull) * pull
        leaders = own.positions[bests[home]]
        positions, velocities = swarm.fly(positions, velocities, own.positions, leaders, inertia=1)


def ga(swarm: Swarm) -> Iterator[Generation]:
    """A genetic algorithm: tournaments, blend crossover, shrinking mutation, one elite."""
    positions, rng, n = swarm.start(), swarm.rng, swarm.n_particles
    memory = _Memory(positions)
    while True:
        scores = swarm.score(positions)
        yield (state := memory.record(positions, scores))
        rivals = rng.integers(n, size=(2, 2, n))
        first, second = np.where(scores[rivals[0]] > scores[rivals[1]], *rivals)
        second = np.where(rng.random(n) < _CROSSOVER_RATE, second, first)
        children = positions[first]
        gap = swarm.space.align(positions[second], children) - children
        children += (2 * swarm.random(gap) - 0.5) * gap  # BLX-0.5
        mutated = swarm.random(children) < _MUTATION_RATE
        children += mutated * _step(swarm, children, swarm.cooled(1, 0.02))
        positions = swarm.space.confine(children)
        positions[0] = state.best


def sa(swarm: Swarm) -> Iterator[Generation]:
    """Simulated annealing, one Metropolis chain per particle, with geometric cooling."""
    positions = swarm.start()
    scores, memory = swarm.score(positions), _Memory(positions)
    heat = 0.0
    while True:
        yield memory.record(positions, scores)
        trials = swarm.space.confine(positions + _step(swarm, positions, swarm.cooled(0.7, 0.1)))
        trial_scores = swarm.score(trials)
        with np.errstate(invalid="ignore"):
            gains = trial_scores - scores
        if not heat and np.isfinite(gains).any():  # the first moves set the scale
            heat = np.abs(gains[np.isfinite(gains)]).mean()
        refused = gains < -heat * swarm.cooled(0.1, 1e-3) * swarm.rng.exponential(size=len(gains))
        _copy_rows(trials, positions, refused)
        positions, scores = trials, np.where(refused, scores, trial_scores)


def random_search(swarm: Swarm) -> Iterator[Generation]:
    """The control: fresh random positions in every generation."""
    positions = swarm.start()
    memory = _Memory(positions)
    while True:
        yield memory.record(positions, swarm.score(positions))
        positions = swarm.start()


def exact(swarm: Swarm) -> Iterator[Generation]:
    """The yardstick: the optimum itself."""
    if (best := swarm.space.exact(swarm.index, swarm.n_directions)) is None:
        raise ValueError("search='exact' needs space='ridge' and index 'distance', 'lda' or 'pda'")
    yield Generation(best[None], best, float(swarm.score(best[None])[0]))


def _step(swarm: Swarm, like: np.ndarray, size: float) -> np.ndarray:
    return (swarm.random(like) - 0.5) * float(size * swarm.space.reach)


SEARCHES: dict[str, Search] = {
    "pso": pso,
    "cpso": pso,
    "mopso": mopso,
    "mocpso": mopso,
    "mcpso": mcpso,
    "ga": ga,
    "sa": sa,
    "random": random_search,
    "exact": exact,
}
SWARMS = ("pso", "cpso", "mopso", "mocpso", "mcpso")  # they have inertia, c₁ and c₂
CHAOTIC = ("cpso", "mocpso")
MULTI_OBJECTIVE = ("mopso", "mocpso")
