"""Projection pursuit as a scikit-learn transformer."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data

from ppkit import chaos
from ppkit.compiled import one_thread
from ppkit.pursuit import gradient
from ppkit.pursuit.box import BoxSpace
from ppkit.pursuit.indices import UserIndex, class_codes, find_index, lda, pda_ridge
from ppkit.pursuit.linear import Centred, unit_rows, working_copy
from ppkit.pursuit.ridge import RIDGE_LADDER, RidgeSpace
from ppkit.pursuit.run import Run, exact
from ppkit.pursuit.searches import (
    CHAOTIC,
    MULTI_OBJECTIVE,
    SEARCHES,
    Generation,
    Search,
    Swarm,
)
from ppkit.pursuit.space import Space

# Whatever compares or shows searches uses one start and no gradient stage.
SEARCH_ONLY: dict[str, Any] = {"n_restarts": 1, "polish": False, "refine": False}
_AUTO_RESTARTS = 32
_SEARCHES = SEARCHES | {"exact": exact}


class ProjectionPursuit(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Maximise an index of class separation over linear projections (Shi and Chen, 2014).

    Parameters
    ----------
    n_components : the number of directions.
    index : "pairwise", "distance" (eq. 5), "lda", "pda", or a function `f(Z, y)` to maximise.
    search : "pso", "cpso", "mopso", "mocpso", "mcpso", "ga", "sa", "exact", or a generator.
    space : "ridge", the repaired space, or "box", exactly as printed.
    from_archive : the paper's "K-a": search single directions, and take the archive's best.
    n_particles, n_generations, inertia, c1, c2 : the swarm (§3.3).
    ridge : ρ, added to the within-class scatter in the ridge space.
    n_restarts : the number of starts. With `polish`, all but the first skip the swarm.
    polish : finish by gradient ascent on the index.
    refine : then tune every term's weight by a softmax loss. For term matrices only.
    chaos_v, chaos_a, chaos_r : the map's constants (eq. 1, 2).
    shuffle_chaos : shuffle the map's numbers, as a control.

    "auto" turns the three extra stages on for the pairwise index, with a single-objective search
    in the ridge space; `refine` follows `polish`.

    Attributes
    ----------
    components_ : the directions, (n_components, n_features).
    history_ : the index of the swarm's answer after each generation.
    index_value_ : the index that was reached, before `refine`.
    front_ : (f₁, f₂) of the archive's members; None for a single-objective search.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        index: str | UserIndex = "pairwise",
        search: str | Search = "cpso",
        space: str = "ridge",
        from_archive: bool = False,
        n_particles: int = 21,
        n_generations: int = 500,
        inertia: float = 0.6,
        c1: float = 1.7,
        c2: float = 1.7,
        ridge: float = 1.0,
        n_restarts: int | str = "auto",
        polish: bool | str = "auto",
        refine: bool | str = "auto",
        chaos_v: float = chaos.V,
        chaos_a: float = chaos.A,
        chaos_r: float = chaos.R,
        shuffle_chaos: bool = False,
        random_state: Any = None,
    ):
        self.n_components = n_components
        self.index = index
        self.search = search
        self.space = space
        self.from_archive = from_archive
        self.n_particles = n_particles
        self.n_generations = n_generations
        self.inertia = inertia
        self.c1 = c1
        self.c2 = c2
        self.ridge = ridge
        self.n_restarts = n_restarts
        self.polish = polish
        self.refine = refine
        self.chaos_v = chaos_v
        self.chaos_a = chaos_a
        self.chaos_r = chaos_r
        self.shuffle_chaos = shuffle_chaos
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        with one_thread():
            self._pursue(self.begin(X, y))
        self._scaler = StandardScaler().set_output(transform="default").fit(self._project(X))
        self._n_features_out = self.n_components
        return self

    def _pursue(self, run: Run) -> None:
        starts, polish, refine = self._stages(run.data)
        last, self.history_ = max(
            (_finish(run) for _ in range(1 if polish else starts)), key=lambda end: end[0].score
        )
        if last.score == -np.inf:
            raise ValueError("the index is undefined for every particle; is the scatter singular?")
        if polish and isinstance(space := run.swarm.space, RidgeSpace):
            frames = space.start(starts, run.swarm.n_directions, run.swarm.rng)
            frames[0] = last.best
            best, score = gradient.polish(run.swarm, space, frames)
            last = last._replace(best=best, score=score)
        directions = run.directions(last)
        if refine:
            directions = unit_rows(gradient.refine(run.data, run.codes, directions, self.ridge))
        self.components_ = run.components(directions)
        self.index_value_ = last.score
        self.front_ = last.archive.objectives if last.archive else None

    def begin(self, X: Any, y: Any, spaces: dict[tuple, Space] | None = None) -> Run:
        """Set up the search without running it. Runs on the same data may share `spaces`."""
        self._check_settings()
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=float, ensure_min_samples=2)
        if self.n_components > X.shape[1]:
            raise ValueError(f"n_components={self.n_components} exceeds n_features={X.shape[1]}")
        self.classes_, codes = class_codes(y)
        data, index, ridge = Centred(working_copy(X)), find_index(self.index, y), self.ridge
        self._stages(data)
        k = 1 if self.from_archive else self.n_components
        if (self.space, self.index) == ("ridge", "pda"):
            index, ridge = lda, pda_ridge(len(y))
        ladder = RIDGE_LADDER[:1] if self._is_default_problem() else RIDGE_LADDER
        spaces = {} if spaces is None else spaces
        if (key := (self.space, ridge, ladder)) not in spaces:
            boxed = self.space == "box"
            spaces[key] = (
                BoxSpace(data.X, codes) if boxed else RidgeSpace(data, codes, ridge, ladder)
            )
        if isinstance(space := spaces[key], RidgeSpace):
            k = min(k, space.rank)
        seed = self.random_state
        rng, numbers = np.random.default_rng(
            seed.randint(2**31) if isinstance(seed, np.random.RandomState) else seed
        ).spawn(2)
        settings = (self.n_particles, self.n_generations, self.inertia, self.c1, self.c2)
        swarm = Swarm(space, index, rng, self._stream(numbers), k, *settings)
        search = self.search if callable(self.search) else _SEARCHES[self.search]
        may_rotate = not callable(self.index)
        return Run(swarm, search, data, codes, self.n_components, self.from_archive, may_rotate)

    def transform(self, X: Any) -> np.ndarray:
        """Project, and standardise by the training documents."""
        check_is_fitted(self, "components_")
        return self._scaler.transform(self._project(X))

    def _project(self, X: Any) -> np.ndarray:
        X = validate_data(self, X, accept_sparse="csr", dtype=float, reset=False)
        return X @ self.components_.T

    def _stream(self, rng: np.random.Generator) -> chaos.Stream:
        if self.search not in CHAOTIC:
            return chaos.uniform_stream(rng)
        stream = chaos.chaotic_stream(rng, self.chaos_v, self.chaos_a, self.chaos_r)
        return chaos.shuffled(stream, rng) if self.shuffle_chaos else stream

    def _is_default_problem(self) -> bool:
        single = self.search not in MULTI_OBJECTIVE
        return self.index == "pairwise" and self.space == "ridge" and single

    def _stages(self, data: Centred) -> tuple[int, bool, bool]:
        """The number of starts, and whether to polish and to refine."""
        auto = self._is_default_problem()
        polish = auto if self.polish == "auto" else bool(self.polish)
        terms = data.is_sparse and data.X.data.min(initial=0) >= 0
        refine = auto and polish and terms if self.refine == "auto" else bool(self.refine)
        if (polish or refine) and (self.space == "box" or self.from_archive):
            raise ValueError("polish and refine work with neither space='box' nor from_archive")
        if refine and not terms:
            raise ValueError("refine needs term weights: none negative, and three quarters zero")
        if self.n_restarts == "auto":
            return _AUTO_RESTARTS if auto and polish else 1, polish, refine
        return check_scalar(self.n_restarts, "n_restarts", Integral, min_val=1), polish, refine

    def _check_settings(self) -> None:
        for name in ("n_components", "n_particles", "n_generations"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        for name in ("inertia", "c1", "c2", "ridge"):
            if not np.isfinite(check_scalar(getattr(self, name), name, Real, min_val=0)):
                raise ValueError(f"{name} must be finite")
        choices: dict[str, tuple] = {
            "search": (self.search,) if callable(self.search) else tuple(_SEARCHES),
            "space": ("ridge", "box"),
            "polish": ("auto", True, False),
            "refine": ("auto", True, False),
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {allowed}, not {getattr(self, name)!r}")
        if self.from_archive and self.search not in MULTI_OBJECTIVE:
            raise ValueError("from_archive needs search='mopso' or 'mocpso', which keep an archive")
        if self.shuffle_chaos and self.search not in CHAOTIC:
            raise ValueError("shuffle_chaos needs search='cpso' or 'mocpso'")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags


def _finish(run: Run) -> tuple[Generation, np.ndarray]:
    history = []
    for generation in run:
        history.append(generation.score)
    return generation, np.array(history)
