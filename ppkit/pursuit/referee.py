"""A user's search proposes; the referee counts, scores and keeps the archive. It trusts nothing."""

import warnings
from collections.abc import Iterator
from copy import copy

import numpy as np

from ppkit.indices import Moments
from ppkit.pursuit.searches import Search, TimedSwarm
from ppkit.swarms import Archive, Generation


class SearchError(ValueError):
    """A slip in a user's search. The message says what to change, so a notebook shows no more."""

    def _render_traceback_(self) -> list[str]:
        return [f"SearchError: {self}"]


class _Spent(BaseException):
    """The budget has run out. A search's own `except Exception` must not swallow this."""


def refereed(
    search: Search, swarm: TimedSwarm, budget: int | None, needs_archive: bool
) -> Iterator[Generation]:
    """The search's generations, with their scores and archive as they truly are."""
    referee, state = _Referee(swarm, budget, needs_archive), None
    try:
        generations = search(referee.handed)
        if not isinstance(generations, Iterator):
            raise SearchError("a search must `yield` a Generation in a loop, not `return` one")
        for reported in generations:
            state = referee.verified(reported)
            yield state
            referee.handed.inertia = swarm.inertia
    except _Spent:
        if state and budget:
            return
        raise SearchError(
            f"the search asked for {swarm.evaluations:,} evaluations, over its budget, before it "
            "yielded; yield a Generation in each round, or allow more evaluations"
        ) from None
    if not state:
        raise SearchError("the search ended without yielding; `yield` a Generation in each round")


class _Referee:
    """Every way of scoring goes through the space's `moments`, so the search gets a counted one."""

    def __init__(self, swarm: TimedSwarm, budget: int | None, needs_archive: bool):
        self.swarm, self.budget, self.needs_archive = swarm, budget, needs_archive
        self.archive, self.at_last_yield, self.warned = Archive(), 0, set[str]()
        space = copy(swarm.space)
        space.moments, space.objectives = self._moments, self._objectives  # type: ignore[method-assign]
        self.handed = copy(swarm)
        self.handed.space, self.handed.evaluations = space, 0
        self.handed.moments = self._moments  # type: ignore[method-assign]

    def verified(self, reported: object) -> Generation:
        if not isinstance(reported, Generation):
            kind = type(reported).__name__
            raise SearchError(f"yield lab.Generation(positions, best, score), not a {kind}")
        self.at_last_yield = self.swarm.evaluations
        positions, archive = self._inside(reported.positions), self.archive
        best = reported.best
        if best is None and archive.positions:
            best = archive.best(1)
        if np.shape(best) != positions.shape[1:]:
            wanted = f"one candidate, of shape {positions.shape[1:]}"
            raise SearchError(f"a Generation's best must be {wanted}, not {np.shape(best)}")
        best = self._inside(np.array(best)[None])
        score = float(copy(self.swarm).score(best)[0])
        claimed = np.array(reported.score, float)
        if claimed.ndim == 0 and abs(claimed - score) > 1e-3 * abs(score) and not archive.positions:
            self._warn(
                "the search reports a score that its best does not have; the true one counts"
            )
        return Generation(positions, best[0], score, archive if archive.positions else None)

    def _moments(self, positions: np.ndarray) -> Moments:
        swarm, positions = self.swarm, self._inside(positions)
        swarm.evaluations += len(positions)
        self.handed.evaluations = swarm.evaluations
        patience = self.at_last_yield + 100 * swarm.n_particles * swarm.n_generations
        if swarm.evaluations > (self.budget or patience):
            raise _Spent
        self.last = positions, swarm.space.moments(positions)
        if self.needs_archive:
            self._admit()
        return self.last[1]

    def _objectives(self, positions: np.ndarray, moments: Moments) -> np.ndarray:
        positions = self._inside(positions)
        if not (moments is self.last[1] and np.array_equal(positions, self.last[0])):
            self._moments(positions)
        return self.objectives if self.needs_archive else self._admit()

    def _admit(self) -> np.ndarray:
        positions, moments = self.last
        self.objectives = self.swarm.space.objectives(positions, moments)
        scores = self.swarm.score(positions, moments)
        self.archive = self.archive.admit(positions, self.objectives, scores)
        return self.objectives

    def _inside(self, positions: np.ndarray) -> np.ndarray:
        """A copy, which the search cannot change later, and which lies in the space."""
        shape = (self.swarm.n_directions, self.swarm.space.size)
        if np.shape(positions)[1:] != shape or not len(positions):
            raise SearchError(
                f"candidates must have the shape (count, {shape[0]}, {shape[1]}), not "
                f"{np.shape(positions)}; for a single candidate x, give x[None]"
            )
        given = np.array(positions)
        if not np.isfinite(given).all():
            raise SearchError("a candidate holds NaN or infinity; look for a division by zero")
        confined = self.swarm.space.confine(given.astype(np.result_type(given, np.float32)))
        if np.abs(confined - given).max() < 1e-9:
            return given
        self._warn("the search left the space and was put back; use swarm.space.confine")
        return confined

    def _warn(self, message: str) -> None:
        if message not in self.warned:
            self.warned.add(message)
            warnings.warn(message, stacklevel=1)
