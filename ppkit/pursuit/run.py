"""One search on one training set: the stage of `ProjectionPursuit` that can be watched."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ppkit.pursuit.indices import distance, lda
from ppkit.pursuit.linear import Centred, signs
from ppkit.pursuit.ridge import RidgeSpace
from ppkit.pursuit.searches import Generation, Search, Swarm


def exact(swarm: Swarm) -> Iterator[Generation]:
    """The optimum of D or of the LDA index: an eigenproblem, as the space is whitened."""
    space = swarm.space
    if not isinstance(space, RidgeSpace) or swarm.index not in (distance, lda):
        raise ValueError("search='exact' needs space='ridge' and index 'distance', 'lda' or 'pda'")
    best = space.discriminant_axes(np.eye(len(space.basis)), swarm.index is lda)
    positions = best[None, : swarm.n_directions]
    yield Generation(positions, positions[0], float(swarm.score(positions)[0]))


@dataclass
class Run:
    """Iterate over it for the generations; `components` turns any of them into a projection."""

    swarm: Swarm
    search: Search
    data: Centred
    codes: np.ndarray
    n_components: int
    from_archive: bool
    may_rotate: bool  # the index ignores rotation

    def __iter__(self) -> Iterator[Generation]:
        return islice(self.search(self.swarm), self.swarm.n_generations)

    def optimum(self) -> float | None:
        """The best score there is, where it has a closed form."""
        try:
            return next(exact(self.swarm)).score
        except ValueError:
            return None

    def directions(self, generation: Generation) -> np.ndarray:
        """The searched directions in term space, one a row."""
        space, position = self.swarm.space, generation.best
        if self.from_archive and generation.archive:
            position = generation.archive.best(self.n_components)
        elif isinstance(space, RidgeSpace) and self.may_rotate:
            position = space.discriminant_axes(position, self.swarm.index is lda)
        return space.directions(position)

    def components(self, directions: np.ndarray) -> np.ndarray:
        """Add principal components for the axes beyond g − 1, and settle the signs."""
        if not isinstance(self.swarm.space, RidgeSpace):
            return directions
        if self.may_rotate:  # the first class lies to the left and below
            first = self.data.project(directions)[:, self.codes == 0].sum(axis=1, keepdims=True)
            directions = np.where(first > 0, -directions, directions)
        if missing := self.n_components - len(directions):
            extra = self.data.remaining_components(directions, missing)
            directions = np.vstack([directions, extra * signs(extra)])
        return directions
