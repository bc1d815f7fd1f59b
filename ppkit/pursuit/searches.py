"""The searches by name: the kit's four swarms, the paper's rivals, and the yardsticks."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass

import numpy as np

from ppkit.fast import copy_rows
from ppkit.pursuit import gradient
from ppkit.pursuit.box import BoxSpace
from ppkit.pursuit.ridge import RidgeSpace
from ppkit.swarms import (
    GENERATIONS,
    Archive,
    Generation,
    OwnBests,
    Particles,
    Swarm,
    cpso,
    mocpso,
    mopso,
    pso,
)

_SUBSWARMS = 4  # in MCPSO: a master and three slaves
_C3 = 0.8  # the slaves' pull on the master
_NEIGHBOURS = 2  # in DMOPSO, on either side
_CROSSOVER_RATE = 0.9
_MUTATION_RATE = 0.2


@dataclass
class TimedSwarm(Swarm):
    """A swarm that knows how long it has, for searches that cool. Users' searches get one too."""

    space: BoxSpace | RidgeSpace
    n_generations: int = GENERATIONS

    @property
    def progress(self) -> float:
        """From 0 at the first move to 1 at the last."""
        return min((self.evaluations / self.n_particles - 1) / max(self.n_generations - 2, 1), 1)

    def cooled(self, first: float, last: float) -> float:
        """The present value of a geometric schedule."""
        return first * (last / first) ** self.progress

    def random(self, like: np.ndarray) -> np.ndarray:
        """A number in [0, 1] for each coordinate: chaotic, if the swarm is."""
        if not isinstance(like, np.ndarray):
            raise ValueError("give swarm.random an array, and not its shape")
        return self.stream(1, like.size).reshape(like.shape)


Search = Callable[[TimedSwarm], Iterator[Generation]]


def mcpso(swarm: TimedSwarm) -> Iterator[Generation]:
    """Multi-swarm cooperative PSO: slave swarms run PSO, and their best also pulls the master."""
    if swarm.n_particles < _SUBSWARMS:
        raise ValueError(f"search='mcpso' needs n_particles ≥ {_SUBSWARMS}, one for each swarm")
    particles = Particles.at_rest(swarm.start())
    own = OwnBests(particles.own_best)
    home = np.arange(swarm.n_particles) % _SUBSWARMS
    subswarms = [np.flatnonzero(home == number) for number in range(_SUBSWARMS)]
    master = subswarms[0]
    undamped = copy(swarm)  # the velocities are damped here, before the third pull joins them
    undamped.inertia = 1
    while True:
        positions, velocities, _ = particles
        yield own.record(positions, swarm.score(positions))
        bests = np.array([rows[own.scores[rows].argmax()] for rows in subswarms])
        best_slave = own.positions[bests[1:][own.scores[bests[1:]].argmax()]]
        pull = swarm.space.align(best_slave[None], positions[master]) - positions[master]
        velocities *= swarm.inertia
        velocities[master] += _C3 * swarm.random(pull) * pull
        particles = undamped.advance(particles, leaders=own.positions[bests[home]])


def dmopso(swarm: TimedSwarm) -> Iterator[Generation]:
    """MOPSO by decomposition: particle i wants the most t·f₁ − (1 − t)·f₂, for t = i / (n − 1).

    That sum picks its own best, and its leader from the archive (Zapotecas Martínez and Coello
    Coello, 2011). Two things are ours: it is pulled to the mean of its neighbours' own bests, whose
    errors partly cancel, and a shrinking random kick keeps the swarm from collapsing.
    """
    space, n = swarm.space, swarm.n_particles
    particles, archive = Particles.at_rest(swarm.start()), Archive()
    own_best, own_objectives = particles.own_best, np.tile([-np.inf, np.inf], (n, 1))
    t = np.linspace(1e-9, 1 - 1e-9, n)
    neighbours = (np.arange(n)[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)).clip(0, n - 1)
    while True:
        positions, velocities, _ = particles
        objectives, scores = swarm.evaluate(positions)
        archive = archive.admit(positions, objectives, scores)
        yield Generation(positions, archive.best(1), float(archive.scores.max()), archive)

        ranges = np.ptp(archive.objectives, axis=0)
        rates = np.column_stack([t, t - 1]) / np.where(ranges > 0, ranges, 1)
        better = np.vecdot(objectives, rates) > np.vecdot(own_objectives, rates)
        own_best[better], own_objectives[better] = positions[better], objectives[better]
        chosen = (rates @ archive.objectives.T).argmax(axis=1)
        leaders = np.array([archive.positions[i] for i in chosen.tolist()])
        shared = space.confine(space.align(own_best[neighbours], positions[:, None]).mean(axis=1))
        velocities += _step(swarm, positions, swarm.cooled(1, 0.15))
        particles = swarm.advance(Particles(positions, velocities, shared), leaders)


def ga(swarm: TimedSwarm) -> Iterator[Generation]:
    """A genetic algorithm: tournaments, blend crossover, shrinking mutation, one elite."""
    positions, rng, n = swarm.start(), swarm.rng, swarm.n_particles
    own = OwnBests(positions.copy())
    while True:
        scores = swarm.score(positions)
        state = own.record(positions, scores)
        yield state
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


def sa(swarm: TimedSwarm) -> Iterator[Generation]:
    """Simulated annealing, one Metropolis chain per particle, with geometric cooling."""
    positions = swarm.start()
    scores, own = swarm.score(positions), OwnBests(positions.copy())
    heat = 0.0
    while True:
        yield own.record(positions, scores)
        trials = swarm.space.confine(positions + _step(swarm, positions, swarm.cooled(0.7, 0.1)))
        trial_scores = swarm.score(trials)
        with np.errstate(invalid="ignore"):
            gains = trial_scores - scores
        if not heat and np.isfinite(gains).any():  # the first moves set the scale
            heat = np.abs(gains[np.isfinite(gains)]).mean()
        refused = gains < -heat * swarm.cooled(0.1, 1e-3) * swarm.rng.exponential(size=len(gains))
        copy_rows(trials, positions, refused)
        positions, scores = trials, np.where(refused, scores, trial_scores)


def random_search(swarm: TimedSwarm) -> Iterator[Generation]:
    """The control: fresh random positions in every generation."""
    positions = swarm.start()
    own = OwnBests(positions.copy())
    while True:
        yield own.record(positions, swarm.score(positions))
        positions = swarm.start()


def exact(swarm: TimedSwarm) -> Iterator[Generation]:
    """The yardstick: the optimum itself."""
    space = swarm.space
    if not (isinstance(space, RidgeSpace) and space.solves(swarm.index)):
        raise ValueError("search='exact' needs space='ridge' and index 'distance', 'lda' or 'pda'")
    best = space.turn(np.eye(space.size), swarm.index)[: swarm.n_directions]
    yield Generation(best[None], best, float(swarm.score(best[None])[0]))


def climb(swarm: TimedSwarm) -> Iterator[Generation]:
    """The default, which needs no swarm: gradient ascent from many random starts."""
    return gradient.ascend(swarm, swarm.start())


def _step(swarm: TimedSwarm, like: np.ndarray, size: float) -> np.ndarray:
    return (swarm.random(like) - 0.5) * float(size * swarm.space.reach)


SEARCHES: dict[str, Search] = {
    "pso": pso,
    "cpso": cpso,
    "mopso": mopso,
    "mocpso": mocpso,
    "dmopso": dmopso,
    "mcpso": mcpso,
    "ga": ga,
    "sa": sa,
    "random": random_search,
    "gradient": climb,
    "exact": exact,
}
SWARMS = ("pso", "cpso", "mopso", "mocpso", "dmopso", "mcpso")  # they have inertia, c₁ and c₂
CHAOTIC = ("cpso", "mocpso")
MULTI_OBJECTIVE = ("mopso", "mocpso", "dmopso")
