"""Projection pursuit as a scikit-learn transformer."""

import warnings
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from ppkit.base import OnMatrices, UnsuitableError, class_codes
from ppkit.chaos import Map
from ppkit.fast import one_thread
from ppkit.pursuit import gradient
from ppkit.pursuit.box import BoxSpace
from ppkit.pursuit.indices import UserIndex, find_index, lda, pda_ridge
from ppkit.pursuit.linear import Centred, unit_rows, working_copy
from ppkit.pursuit.memory import shared
from ppkit.pursuit.refine import refine
from ppkit.pursuit.ridge import RidgeSpace
from ppkit.pursuit.run import Run
from ppkit.pursuit.searches import Generation, Search
from ppkit.pursuit.settings import Plan


@dataclass(repr=False, eq=False)
class ProjectionPursuit(ClassNamePrefixFeaturesOutMixin, TransformerMixin, OnMatrices):
    """Maximise an index of class separation over linear projections (Shi and Chen, 2014).

    With nothing said about the swarm, the map is found without one: by gradient, or exactly.
    Name a search or give any of its settings, and the answer is that search's own.

    Parameters
    ----------
    n_components : the number of directions, 2.
    index : "pairwise" (the default), "distance" (eq. 5), "lda", "pda", or a function `f(Z, y)`.
    search : "auto", "pso", "cpso", "mopso", "mocpso", "mcpso", "ga", "sa", "random", "exact", or
        a generator. Where "auto" needs a swarm, it is "cpso".
    space : "ridge" (the default), the repaired space, or "box", exactly as printed.
    ridge : ρ, added to the within-class scatter in the ridge space, 1.
    from_archive : the paper's "K-a": search single directions, and take the archive's best.
    n_restarts : the number of starts: 32 without a swarm, else 1. With `polish`, all but the
        first skip the swarm.
    polish, refine : finish by gradient ascent on the index; then, for term matrices, tune every
        term's weight by a softmax loss. "auto" does both where there is no swarm.

    The search's settings are None until given, and then stand for these defaults:

    search_size : the dimensions of the ridge space, from g − 1 up; 4(g − 1).
    n_particles, n_generations : 21 and 500 (§3.3). `n_evaluations` ends it by count instead.
    inertia, c1, c2 : 0.6, 1.7 and 1.7. The inertia may be a pair (first, last).
    chaos : "zaslavskii" for cpso and mocpso. That, "logistic", "tent", "chebyshev" or a function
        from [0, 1] to [0, 1] gives chaotic numbers to any search.
    chaos_v, chaos_a, chaos_r : Zaslavskii's constants, 400, 12.6695 and 3 (eq. 1, 2).
    shuffle_chaos : shuffle the map's numbers, as a control.

    Attributes
    ----------
    components_ : the directions, (n_components, n_features).
    history_ : the index of the answer after each generation, or without a swarm each step.
    evaluations_ : how often the search had scored a particle by each of those.
    n_evaluations_ : and how often in all, with restarts and `polish`.
    index_value_ : the index that was reached, before `refine`.
    front_ : (f₁, f₂) of the archive's members; None for a single-objective search.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> model = ProjectionPursuit(1, index="distance", search="pso", ridge=0, random_state=0)
    >>> round(model.fit(*load_iris(return_X_y=True)).index_value_, 3)
    0.802
    """

    n_components: int = 2
    _: KW_ONLY
    index: str | UserIndex = "pairwise"
    search: str | Search = "auto"
    space: str = "ridge"
    ridge: float = 1.0
    from_archive: bool = False
    n_restarts: int | str = "auto"
    polish: bool | str = "auto"
    refine: bool | str = "auto"
    search_size: int | None = None
    n_particles: int | None = None
    n_generations: int | None = None
    n_evaluations: int | None = None
    inertia: float | tuple[float, float] | None = None
    c1: float | None = None
    c2: float | None = None
    chaos: str | Map | None = None
    chaos_v: float | None = None
    chaos_a: float | None = None
    chaos_r: float | None = None
    shuffle_chaos: bool = False
    random_state: Any = None

    def fit(self, X: Any, y: Any) -> Self:
        plan = Plan(self.get_params())
        with one_thread():
            run = self._begin(X, y, plan)
            refines = plan.refines(run.data)
            last = self._search(run, plan)
            directions = run.directions(last)
            if refines:
                directions = unit_rows(refine(run.data, run.codes, directions, self.ridge))
            self.components_ = run.components(directions)
        self._scaler = StandardScaler().set_output(transform="default").fit(self._project(X))
        self._n_features_out = self.n_components
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Project, and standardise by the training documents."""
        check_is_fitted(self, "components_")
        return self._scaler.transform(self._project(X))

    def begin(self, X: Any, y: Any) -> Run:
        """Set up the search without running it. Iterate over the result to watch it."""
        return self._begin(X, y, Plan(self.get_params(), watched=True))

    def _begin(self, X: Any, y: Any, plan: Plan) -> Run:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=float, ensure_min_samples=2)
        if self.n_components > X.shape[1]:
            message = f"n_components={self.n_components} exceeds n_features={X.shape[1]}"
            raise UnsuitableError(message)
        self.classes_, codes = class_codes(y)
        data, index, ridge = Centred(working_copy(X)), find_index(self.index, y), self.ridge
        if (self.space, self.index) == ("ridge", "pda"):
            index, ridge = lda, pda_ridge(len(y))
        size = plan.size(len(self.classes_))
        make_space: Any = partial(RidgeSpace, data, codes, ridge, size)
        if self.space == "box":
            make_space = partial(BoxSpace, data, codes)
        space = shared(make_space, data.X, codes, self.space, ridge, size)
        if space.size < 0.95 * (self.search_size or 0):
            warnings.warn(f"these data leave a search_size of only {space.size}", stacklevel=3)
        swarm = plan.swarm(space, index)
        return Run(swarm, data, codes, plan)

    def _search(self, run: Run, plan: Plan) -> Generation:
        def all_starts() -> list[tuple[Generation, np.ndarray, np.ndarray]]:
            return [_finish(run) for _ in range(1 if plan.polishes else plan.starts)]

        # 1, 2-a and 3-a are three readings of one search.
        identity = plan.identity(swarm := run.swarm)
        ends = shared(all_starts, identity) if identity else all_starts()
        last, self.history_, self.evaluations_ = max(ends, key=lambda end: end[0].score)
        self.n_evaluations_ = sum(end[0].evaluations for end in ends)
        if last.score == -np.inf:
            raise ValueError("the index is undefined for every particle; is the scatter singular?")
        if plan.polishes and not plan.by_gradient:
            frames = swarm.space.start(plan.starts, swarm.n_directions, swarm.rng)
            frames[0] = last.best
            *_, summit = gradient.polish(swarm, frames)
            last, self.n_evaluations_ = summit._replace(archive=last.archive), swarm.evaluations
        self.index_value_ = last.score
        self.front_ = last.archive.objectives if last.archive else None
        return last

    def _project(self, X: Any) -> np.ndarray:
        X = validate_data(self, X, accept_sparse="csr", dtype=float, reset=False)
        return X @ self.components_.T


def _finish(run: Run) -> tuple[Generation, np.ndarray, np.ndarray]:
    scores, evaluations = [], []
    for state in run:
        scores.append(state.score)
        evaluations.append(state.evaluations)
    return state, np.array(scores), np.array(evaluations)
