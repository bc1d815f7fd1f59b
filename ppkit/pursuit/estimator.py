"""Projection pursuit as a scikit-learn transformer."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ppkit.base import Labels, Matrix, OnMatrices, Seed, checked, settings_of
from ppkit.fast import one_thread
from ppkit.pursuit.chaotic_maps import ChaoticMap
from ppkit.pursuit.indices import INDICES, UserIndex, UserObjectives
from ppkit.pursuit.referee import SearchError
from ppkit.pursuit.run import Run
from ppkit.pursuit.searches import Search
from ppkit.pursuit.settings import resolve

_INPUT = {"accept_sparse": "csr", "dtype": float}


@dataclass(repr=False, eq=False)
class ProjectionPursuit(ClassNamePrefixFeaturesOutMixin, TransformerMixin, OnMatrices):
    """Maximise an index of class separation over linear projections (Shi and Chen, 2014).

    With nothing said about the swarm, the map is found without one: by gradient, or exactly.
    Name a search or give any of its settings, and the answer is that search's own.

    Parameters
    ----------
    n_components : the number of directions, 2.
    index : "pairwise" (the default), "distance" (eq. 5), "lda", "pda", or a function `f(Z, y)`.
        "holes", "kurtosis" and a function need no labels.
    search : "pso", "cpso", "mopso", "mocpso", "dmopso", "mcpso", "ga", "sa", "random", "gradient",
        "exact", or a generator. "auto", the default, is "gradient" for the pairwise index, "exact"
        for the next three, "dmopso" for your own objectives, and "cpso" where a swarm is needed.
    space : "ridge" (the default), the repaired space, or "box", exactly as printed.
    ridge : ρ, added to the within-class scatter in the ridge space. "auto", the default, is 1 for
        term matrices. Of a table it standardises the columns, so that their units do not matter.
    objectives : a function `f(Z, y)` → (to maximise, to minimise), in place of f₁ and f₂.
    from_archive : the paper's "K-a": search single directions, and take the archive's best.
    n_restarts : the number of starts: 32 for "gradient", else 1. With `polish`, all but the
        first skip the swarm.
    polish, refine : finish by gradient ascent on the index; then, for term matrices, tune every
        term's weight by a softmax loss. "auto" refines after "gradient" alone.

    The search's settings are None until given, and then stand for these defaults:

    search_size : the dimensions of the ridge space, from g − 1 up; 4(g − 1).
    n_particles, n_generations : 21 and 500 (§3.3). `n_evaluations` ends it by count instead.
    inertia, c1, c2 : 0.6, 1.7 and 1.7. The inertia, 0.3 for dmopso, may be a pair (first, last).
    chaos : "zaslavskii" for cpso and mocpso. That, "logistic", "tent", "chebyshev" or a function
        from [0, 1] to [0, 1] gives chaotic numbers to any search.
    chaos_v, chaos_a, chaos_r : Zaslavskii's constants, 400, 12.6695 and 3 (eq. 1, 2).
    shuffle_chaos : shuffle the chaotic map's numbers, as a control.

    Attributes
    ----------
    components_ : the directions, (n_components, n_features).
    history_ : the index of the answer after each generation, or without a swarm each step.
    evaluations_ : how often the search had scored a particle by each of those.
    n_evaluations_ : and how often in all, with restarts and `polish`.
    index_value_ : the index that was reached, before `refine`.
    front_ : (f₁, f₂) of the archive's members; None for a single-objective search.
    front_components_ : and their directions, (members, directions, n_features).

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
    ridge: float | str = "auto"
    objectives: UserObjectives | None = None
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
    chaos: str | ChaoticMap | None = None
    chaos_v: float | None = None
    chaos_a: float | None = None
    chaos_r: float | None = None
    shuffle_chaos: bool = False
    random_state: Seed = None

    def fit(self, X: Matrix, y: Labels | None = None) -> Self:
        settings = resolve(settings_of(self, ProjectionPursuit))
        X, y = checked(validate_data(self, X, **_INPUT), y)
        with one_thread():
            run = Run(settings, X, y)
            try:
                last, self.history_, self.evaluations_, self.n_evaluations_ = run.finish()
            except SearchError as error:
                raise error.with_traceback(None) from None
            self.classes_, self.index_value_ = run.classes, last.score
            self.front_ = self.front_components_ = None
            if last.archive:
                members = [run.swarm.space.directions(member) for member in last.archive.positions]
                self.front_ = last.archive.objectives
                self.front_components_ = run.in_columns(np.array(members))
            self.components_ = run.components(last)
        self._scaler = StandardScaler().set_output(transform="default").fit(X @ self.components_.T)
        self._n_features_out = self.n_components
        return self

    def transform(self, X: Matrix) -> np.ndarray:
        """Project, and standardise by the training documents."""
        check_is_fitted(self, "components_")
        X = validate_data(self, X, reset=False, **_INPUT)
        return self._scaler.transform(X @ self.components_.T)

    def begin(self, X: Matrix, y: Labels | None = None) -> Run:
        """Set up the search, and leave this model as it is. Iterate over the result to watch it."""
        settings = resolve(settings_of(self, ProjectionPursuit), watched=True)
        return Run(settings, *checked(X, y))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.index in INDICES
        return tags
