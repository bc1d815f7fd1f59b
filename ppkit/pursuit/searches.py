"""The searches. Each yields its particles once per generation; the caller decides when to stop."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ppkit.chaos import Stream
from ppkit.compiled import compiled
from ppkit.pursuit.archive import Archive, dominates
from ppkit.pursuit.indices import Index, Moments
from ppkit.pursuit.space import Space

_SWARMS = 4  # in MCPSO: a master and three slaves
_C3 = 0.8  # the slaves' pull on the master
_CROSSOVER_RATE = 0.9
_MUTATION_RATE = 0.2


class Generation(NamedTuple):
    positions: np.ndarray
    best: np.ndarray  # the answer so far
    score: float  # its index
    archive: Archive | None = None


@dataclass(frozen=True)
class Swarm:
    """All that a search is handed. Chaos is only a choice of `stream`."""

    space: Space
    index: Index
    rng: np.random.Generator
    stream: Stream
    n_directions: int
    n_particles: int
    n_generations: int
    inertia: float
    c1: float
    c2: float

    def start(self) -> np.ndarray:
        return self.space.start(self.n_particles, self.n_directions, self.rng)

    def score(self, positions: np.ndarray, moments: Moments | None = None) -> np.ndarray:
        """The index of each particle; where it is undefined, the worst."""
        scores = self.index(moments or self.space.moments(positions))
        return np.where(np.isnan(scores), -np.inf, scores)

    def fly(
        self,
        positions: np.ndarray,
        velocities: np.ndarray,
        own_best: np.ndarray,
        leaders: np.ndarray,
        inertia: float | None = None,
    ) -> np.ndarray:
        """Update the velocities in place (eq. 3), and give the new positions."""
        moved = np.empty_like(positions)
        arrays = (positions, velocities, own_best, self.space.align(leaders, positions), moved)
        settings = (self.inertia if inertia is None else inertia, self.c1, self.c2)
        _fly(
            *(array.reshape(len(array), -1) for array in arrays),
            self.stream(2, positions.size).reshape(2, len(positions), -1),
            *map(positions.dtype.type, settings + self.space.speed_limits),
        )
        return self.space.confine(moved)

    def random(self, like: np.ndarray) -> np.ndarray:
        return self.stream(1, like.size).reshape(like.shape)

    def cooling(self, first: float, last: float) -> list[float]:
        """A geometric schedule, with one value per generation."""
        return np.geomspace(first, last, self.n_generations).tolist()


Search = Callable[[Swarm], Iterator[Generation]]


@compiled
def _fly(
    positions: np.ndarray,
    velocities: np.ndarray,
    own_best: np.ndarray,
    leaders: np.ndarray,
    moved: np.ndarray,
    numbers: np.ndarray,
    inertia: float,
    c1: float,
    c2: float,
    slowest: float,
    fastest: float,
) -> None:
    for p in range(len(positions)):
        x, v, own, leader = positions[p], velocities[p], own_best[p], leaders[p % len(leaders)]
        cm1, cm2, new = numbers[0, p], numbers[1, p], moved[p]
        for j in range(len(x)):
            speed = (
                inertia * v[j] + c1 * cm1[j] * (own[j] - x[j]) + c2 * cm2[j] * (leader[j] - x[j])
            )
            speed = speed if speed > slowest else slowest
            speed = speed if speed < fastest else fastest
            # Speeds decay toward denormal numbers, which are slow.
            speed = speed if abs(speed) > np.float32(1e-30) else np.float32(0)
            v[j], new[j] = speed, x[j] + speed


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
        positions = swarm.fly(positions, velocities, own.positions, state.best[None])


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
        positions = swarm.fly(positions, velocities, own_best, leaders)


def mcpso(swarm: Swarm) -> Iterator[Generation]:
    """Multi-swarm cooperative PSO: slave swarms run PSO, and their best also pulls the master."""
    if swarm.n_particles < _SWARMS:
        raise ValueError(f"search='mcpso' needs n_particles ≥ {_SWARMS}, one for each swarm")
    positions = swarm.start()
    velocities, own = np.zeros_like(positions), _Memory(positions)
    home, master = np.arange(len(positions)) % _SWARMS, slice(0, None, _SWARMS)
    while True:
        yield own.record(positions, swarm.score(positions))
        bests = np.array([s + _SWARMS * own.scores[s::_SWARMS].argmax() for s in range(_SWARMS)])
        best_slave = own.positions[bests[1:][own.scores[bests[1:]].argmax()]]
        pull = swarm.space.align(best_slave[None], positions[master]) - positions[master]
        velocities *= swarm.inertia
        velocities[master] += _C3 * swarm.random(pull) * pull
        positions = swarm.fly(positions, velocities, own.positions, own.positions[bests[home]], 1)


def ga(swarm: Swarm) -> Iterator[Generation]:
    """A genetic algorithm: tournaments, blend crossover, shrinking mutation, one elite."""
    positions, rng, n = swarm.start(), swarm.rng, swarm.n_particles
    memory = _Memory(positions)
    for size in swarm.cooling(1, 0.02):
        scores = swarm.score(positions)
        yield (state := memory.record(positions, scores))
        rivals = rng.integers(n, size=(2, 2, n))
        first, second = np.where(scores[rivals[0]] > scores[rivals[1]], *rivals)
        second = np.where(rng.random(n) < _CROSSOVER_RATE, second, first)
        children = positions[first]
        gap = swarm.space.align(positions[second], children) - children
        children += (2 * swarm.random(gap) - 0.5) * gap  # BLX-0.5
        mutated = swarm.random(children) < _MUTATION_RATE
        children += mutated * _step(swarm, children, size)
        positions = swarm.space.confine(children)
        positions[0] = state.best


def sa(swarm: Swarm) -> Iterator[Generation]:
    """Simulated annealing, one Metropolis chain per particle, with geometric cooling."""
    positions = swarm.start()
    scores, memory = swarm.score(positions), _Memory(positions)
    heat = 0.0
    for size, cooled in zip(swarm.cooling(0.7, 0.1), swarm.cooling(0.1, 1e-3), strict=True):
        yield memory.record(positions, scores)
        trials = swarm.space.confine(positions + _step(swarm, positions, size))
        trial_scores = swarm.score(trials)
        with np.errstate(invalid="ignore"):
            gains = trial_scores - scores
        if not heat and np.isfinite(gains).any():  # the first moves set the scale
            heat = np.abs(gains[np.isfinite(gains)]).mean()
        refused = gains < -heat * cooled * swarm.rng.exponential(size=len(gains))
        _copy_rows(trials, positions, refused)
        positions, scores = trials, np.where(refused, scores, trial_scores)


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
}
CHAOTIC = ("cpso", "mocpso")
MULTI_OBJECTIVE = ("mopso", "mocpso")
