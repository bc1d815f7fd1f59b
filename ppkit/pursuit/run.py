"""One search on one training set: the stage of `ProjectionPursuit` that can be watched."""

import warnings
from collections.abc import Iterator
from copy import copy
from functools import partial
from itertools import islice
from numbers import Integral
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from ppkit.base import Labels, Matrix, UnsuitableError, class_codes, seed_of
from ppkit.chaos import chaotic_stream
from ppkit.fast.streams import Stream
from ppkit.pursuit import gradient
from ppkit.pursuit.box import BoxSpace
from ppkit.pursuit.chaotic_maps import CHAOTIC_MAPS, shuffled, stream_of
from ppkit.pursuit.indices import (
    WITHOUT_LABELS,
    find_index,
    lda,
    own_objectives,
    pairwise,
    pda_ridge,
)
from ppkit.pursuit.linear import Centred, holds_terms, in_own_units, unit_rows
from ppkit.pursuit.referee import refereed
from ppkit.pursuit.refine import refine
from ppkit.pursuit.ridge import RidgeSpace
from ppkit.pursuit.searches import SEARCHES, Search, TimedSwarm, exact
from ppkit.pursuit.sharing import shared
from ppkit.swarms import Generation

_SHORT_STARTS = 5, 150  # and their generations: in a whole table one swarm may stop on a low hill


class Outcome(NamedTuple):
    last: Generation
    history: np.ndarray  # the answer's index after each generation
    evaluations: np.ndarray  # spent by each of those
    n_evaluations: int  # and in all


class Run:
    """Iterate over it for the generations; `components` turns any of them into a projection."""

    def __init__(self, settings: SimpleNamespace, X: Matrix, y: Labels):
        if settings.n_components > X.shape[1]:
            message = f"n_components={settings.n_components} exceeds n_features={X.shape[1]}"
            raise UnsuitableError(message)
        self.settings = settings
        self.search: Search = SEARCHES.get(settings.search, settings.search)
        self._inertias = np.broadcast_to(settings.inertia, 2).tolist()  # the first and the last
        index = find_index(settings.index, y)
        self.classes, self.codes = ([], np.zeros(X.shape[0], int)) if y is None else class_codes(y)
        is_table = settings.space == "ridge" and not holds_terms(X)
        X, self._scales, self.ridge = in_own_units(X, settings.ridge, is_table)
        self.data = Centred(X)
        self._refines = self._will_refine()
        if self._refines and settings.search == "gradient":
            self.data.tolerance = 1e-4  # the search then only gives `refine` its start
        if (settings.space, settings.index) == ("ridge", "pda"):
            index, self.ridge = lda, pda_ridge(len(y))
        is_own = callable(settings.index) or settings.objectives is not None
        whole = y is None or settings.index in WITHOUT_LABELS or (is_own and is_table)
        self._space = self._make_space(whole)
        if whole and settings.left_to_us and settings.search == "cpso":
            settings.n_restarts, settings.n_generations = _SHORT_STARTS

        space = copy(self._space)  # others may share that one
        directions = 1 if settings.from_archive else min(settings.n_components, space.rank)
        if settings.objectives:
            space.objectives = own_objectives(settings.objectives, y)  # type: ignore[method-assign]
        if isinstance(space, RidgeSpace):
            space.n_directions, space.has_papers_objectives = directions, not settings.objectives
        self.swarm = TimedSwarm(
            space,
            index,
            n_directions=directions,
            n_particles=settings.n_particles,
            n_generations=settings.n_generations,
            inertia=self._inertias[0],
            c1=settings.c1,
            c2=settings.c2,
            chaotic_map=partial(_chaotic_stream, settings),
            seed=seed_of(settings.random_state),
        )
        if settings.chaos is not None:
            self.swarm.stream = self.swarm.chaos

    def __iter__(self) -> Iterator[Generation]:
        swarm, settings, budget = self.swarm, self.settings, self.settings.n_evaluations
        first_inertia, last_inertia = self._inertias
        swarm.evaluations = 0
        if callable(settings.search):
            needs_archive = bool(settings.from_archive or settings.objectives)
            generations = refereed(self.search, swarm, budget, needs_archive)
        else:
            generations = self.search(swarm)
        for number, state in enumerate(islice(generations, budget or swarm.n_generations)):
            if budget and swarm.evaluations > budget:
                if number:
                    return
                raise ValueError(
                    f"{budget} evaluations are too few for {swarm.evaluations} particles"
                )
            swarm.inertia = first_inertia + (last_inertia - first_inertia) * swarm.progress
            yield state._replace(evaluations=swarm.evaluations)

    def finish(self) -> Outcome:
        """The best of all the starts. With `polish`, all but the first skip the search."""
        settings, swarm = self.settings, self.swarm

        def all_starts() -> list[Outcome]:
            return [
                self._to_the_end() for _ in range(1 if settings.polish else settings.n_restarts)
            ]

        identity = self._identity()
        ends = shared(all_starts, identity) if identity else all_starts()
        best = max(ends, key=lambda end: end.last.score)
        if best.last.score == -np.inf:
            raise ValueError("the index is undefined for every particle; is the scatter singular?")
        if not settings.polish:
            return best._replace(n_evaluations=sum(end.n_evaluations for end in ends))
        frames = swarm.space.start(settings.n_restarts, swarm.n_directions, swarm.rng)
        frames[0] = best.last.best
        *_, summit = gradient.ascend(swarm, frames)
        last = summit._replace(archive=best.last.archive)
        return best._replace(last=last, n_evaluations=swarm.evaluations)

    def summit(self) -> Generation | None:
        """The optimum: exact, or the best of many gradient climbs. In the box none is known."""
        swarm, space = copy(self.swarm), self.swarm.space  # its evaluations are not the search's
        if not isinstance(space, RidgeSpace):
            return None
        if space.solves(swarm.index):
            return next(exact(swarm))
        if swarm.index is not pairwise:
            return None
        frames = space.start(gradient.STARTS, swarm.n_directions, np.random.default_rng(0))
        *_, summit = gradient.ascend(swarm, frames)
        return summit

    def optimum(self) -> float | None:
        summit = self.summit()
        return summit.score if summit else None

    def components(self, state: Generation) -> np.ndarray:
        """That generation's answer as directions in term space, one in each row."""
        space, index, count = self.swarm.space, self.swarm.index, self.settings.n_components
        position = state.best
        if self.settings.from_archive and state.archive:
            if len(state.archive.positions) < count:
                raise UnsuitableError(
                    f"from_archive needs {count} members, but the archive holds "
                    f"{len(state.archive.positions)}; lower n_components or raise n_generations"
                )
            position = state.archive.best(count)
        elif isinstance(space, RidgeSpace):
            position = space.turn(position, index)
        directions = space.directions(position)
        if self._refines:
            directions = unit_rows(refine(self.data, self.codes, directions, self.ridge))
        if isinstance(space, RidgeSpace):
            directions = space.complete(directions, count, index)
        return self.in_columns(directions)

    def in_columns(self, directions: np.ndarray) -> np.ndarray:
        """Directions in the columns' own units."""
        return unit_rows(directions / self._scales) if len(self._scales) > 1 else directions

    def _make_space(self, whole: bool) -> BoxSpace | RidgeSpace:
        X, least = self.data.X, len(self.classes) - 1
        asked = size = self.settings.search_size
        if asked and asked < least:
            raise ValueError(f"search_size must be at least {least}, the classes less one")
        if self.settings.space == "box":
            return shared(partial(BoxSpace, X, self.codes), X, self.codes)
        if self.settings.search == "gradient" and not whole:
            size = asked or least
        problem = self.codes, self.ridge, size, whole
        space = shared(partial(RidgeSpace, self.data, *problem), X, problem, self.data.tolerance)
        if asked and space.size < 0.95 * asked:
            warnings.warn(f"these data leave a search_size of only {space.size}", stacklevel=4)
        return space

    def _will_refine(self) -> bool:
        terms = self.data.is_sparse and self.data.X.data.min(initial=0) >= 0
        if self.settings.refine == "auto":
            return self.settings.search == "gradient" and terms
        if self.settings.refine and not terms:
            raise ValueError("refine needs term weights: none negative, and three quarters zero")
        return self.settings.refine

    def _to_the_end(self) -> Outcome:
        scores, evaluations = [], []
        for state in self:
            scores.append(state.score)
            evaluations.append(state.evaluations)
        return Outcome(state, np.array(scores), np.array(evaluations), state.evaluations)

    def _identity(self) -> tuple | None:
        """All that the search depends on; None if it is not repeatable, or cannot be told."""
        settings = vars(self.settings).copy()
        seeded = isinstance(settings["random_state"], Integral | list)
        if not seeded or settings["polish"] or any(map(callable, settings.values())):
            return None
        del settings["n_components"], settings["from_archive"]  # 1, 2-a and 3-a are one search
        # A shared space lives as long as the shared work, so its id is its own.
        return id(self._space), self.swarm.n_directions, settings


def _chaotic_stream(settings: SimpleNamespace, rng: np.random.Generator) -> Stream:
    if settings.chaos in (None, "zaslavskii"):
        stream = chaotic_stream(rng, settings.chaos_v, settings.chaos_a, settings.chaos_r)
    else:
        stream = stream_of(CHAOTIC_MAPS.get(settings.chaos, settings.chaos), rng)
    return shuffled(stream, rng) if settings.shuffle_chaos else stream
