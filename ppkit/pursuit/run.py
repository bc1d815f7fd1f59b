"""One search on one training set: the stage of `ProjectionPursuit` that can be watched."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ppkit.pursuit import gradient
from ppkit.pursuit.archive import Archive
from ppkit.pursuit.indices import pairwise
from ppkit.pursuit.linear import Centred
from ppkit.pursuit.searches import Generation, Swarm
from ppkit.pursuit.settings import Plan


@dataclass
class Run:
    """Iterate over it for the generations; `components` turns any of them into a projection."""

    swarm: Swarm
    data: Centred
    codes: np.ndarray
    plan: Plan

    def __iter__(self) -> Iterator[Generation]:
        swarm, archive, budget = self.swarm, Archive(), self.plan.n_evaluations
        swarm.evaluations = 0
        generations = islice(self.plan.search(swarm), budget or swarm.n_generations)
        for number, state in enumerate(generations):
            if number and budget and swarm.evaluations > budget:
                return
            if self.plan.from_archive and not state.archive:  # a user's search: keep one for it
                moments = swarm.space.moments(state.positions)
                objectives = swarm.space.objectives(state.positions, moments)
                scores = replace(swarm).score(state.positions, moments)
                archive = archive.admit(state.positions, objectives, scores)
                state = state._replace(archive=archive)
            yield state._replace(evaluations=swarm.evaluations)

    def summit(self) -> Generation | None:
        """The optimum: exact, or the best of many gradient climbs. In the box none is known."""
        swarm = replace(self.swarm)  # its evaluations are not the search's
        if (best := swarm.space.exact(swarm.index, swarm.n_directions)) is not None:
            return Generation(best[None], best, float(swarm.score(best[None])[0]))
        if swarm.index is not pairwise or swarm.space.centres is None:
            return None
        frames = swarm.space.start(gradient.STARTS, swarm.n_directions, np.random.default_rng(0))
        *_, summit = gradient.polish(swarm, frames)
        return summit

    def optimum(self) -> float | None:
        summit = self.summit()
        return summit.score if summit else None

    def directions(self, state: Generation) -> np.ndarray:
        """The searched directions in term space, one a row."""
        space = self.swarm.space
        if self.plan.from_archive and state.archive:
            return space.directions(state.archive.best(self.plan.n_components))
        return space.directions(space.turn(state.best, self.swarm.index))

    def components(self, directions: np.ndarray) -> np.ndarray:
        return self.swarm.space.complete(directions, self.plan.n_components, self.swarm.index)
