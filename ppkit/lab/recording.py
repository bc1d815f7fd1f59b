"""A watched search, kept small enough to replay; and what can truly be said of it."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import zip_longest

import numpy as np

from ppkit.base import UnsuitableError
from ppkit.experiments.dataset import Fold
from ppkit.experiments.libsvm import Libsvm
from ppkit.experiments.trial import trial
from ppkit.lab.player import Film, Layer, Plot
from ppkit.lab.style import BLUE, GREY, RED
from ppkit.lab.widgets import describe_chaos
from ppkit.pursuit.estimator import ProjectionPursuit
from ppkit.pursuit.linear import unit_rows
from ppkit.swarms import Generation

# Each scene changes the defaults, and says what to watch.
SCENES: dict[str, tuple[dict, str]] = {
    "Too little inertia": ({"inertia": 0.1}, "Watch the particles rush to their leader and stop."),
    "Too much": ({"inertia": 1.1}, "Watch the particles overshoot for ever, and never gather."),
    "No memory": ({"c1": 0}, "With no pull to their own bests, watch the particles bunch early."),
    "No leader": ({"c2": 0}, "Each particle starts on its own best, so watch nothing move."),
    "Chaos off": (
        {"search": "pso"},
        "With ordinary random numbers, watch the curve climb as high.",
    ),
    "Dead numbers": ({"chaos_a": 0}, "With a = 0 each pull is fixed. Does the curve stall?"),
    "As printed": (
        {"search": "mocpso", "space": "box", "from_archive": True, "n_generations": 500},
        "The paper's settings: watch the particles drift one way, and the map stay a blur.",
    ),
}
_TOGETHER, _SCATTERED = 3, 25  # degrees between the particles and the answer, on average
_NEAR = 0.85  # of the optimum


class Recording:
    def __init__(self, settings: dict, fold: Fold):
        self.settings, self.fold = settings, fold
        self.run = ProjectionPursuit(**settings).begin(fold.X, fold.y)
        self.summit, swarm = self.run.summit(), self.run.swarm
        self.generations: list[Generation] = []
        self.fronts: list[np.ndarray] = []
        self.shadows: list[np.ndarray] = []  # each particle, along the goal and across it
        self.spreads: list[float] = []
        self.maps: list[np.ndarray] = []  # the held-out documents, for each generation
        self._scores: dict[int, float] = {}
        shape = swarm.n_directions, swarm.space.size
        self._goal = self.summit.best if self.summit else unit_rows(np.ones(shape))
        across = np.random.default_rng(0).standard_normal(shape)
        self._across = unit_rows(across - np.vecdot(across, self._goal)[:, None] * self._goal)

    def record(self) -> Iterator[float]:
        """Yield the share done. Whole swarms and archives are not kept: they take gigabytes."""
        space = self.run.swarm.space
        for state in self.run:
            positions = space.align(state.positions, self._goal[None])
            shadows = np.einsum("pkm,akm->pa", positions, [self._goal, self._across])
            self.shadows.append(shadows / len(self._goal))
            best = space.align(state.best[None], state.positions)
            cosines = np.vecdot(unit_rows(best), unit_rows(state.positions)).clip(-1, 1)
            self.spreads.append(np.degrees(np.arccos(cosines)).mean())
            if archive := state.archive:
                self.fronts.append(archive.objectives)
                top = np.argsort(-archive.scores, kind="stable")[:3]
                members = tuple(archive.positions[i] for i in top)
                archive = archive._replace(positions=members, scores=archive.scores[top])
            self.generations.append(state._replace(positions=state.best[None], archive=archive))
            yield len(self.generations) / self.run.swarm.n_generations

    def record_maps(self) -> Iterator[float]:
        """Yield the share done. If it is stopped, the next call goes on from there."""
        last = self.points(len(self.generations))[1]
        while len(self.maps) < len(self.generations):
            points = np.full_like(last, np.nan)
            with suppress(UnsuitableError):  # a young archive has too few members for a map
                points = self.points(len(self.maps) + 1)[1]
            self.maps.append(points * np.copysign(1, (points * last).sum(axis=0)))  # no mirroring
            yield len(self.maps) / len(self.generations)

    @cached_property
    def history(self) -> np.ndarray:
        """The answer's index, as a share of the optimum where that is known."""
        optimum = self.summit.score if self.summit else 1
        return np.array([state.score for state in self.generations]) / optimum

    def points(self, generation: int) -> tuple[np.ndarray, np.ndarray]:
        """The training and the held-out documents on that generation's map."""
        components = self.run.components(self.generations[generation - 1])
        known, new = self.fold.X @ components.T, self.fold.X_new @ components.T
        centre, spread = known.mean(axis=0), np.where(known.std(axis=0), known.std(axis=0), 1)
        return (known - centre) / spread, (new - centre) / spread

    def comparable(self, other: "Recording") -> bool:
        return all(self.settings[key] == other.settings[key] for key in ("index", "space"))

    def macro_f1(self, generation: int) -> float:
        if generation not in self._scores:
            known, new = self.points(generation)
            on_map = self.fold._replace(X=known, X_new=new)
            self._scores[generation] = trial(Libsvm(), on_map).scores["macro_f1"]
        return self._scores[generation]

    def film(self, watch: str = "", pinned: "Recording | None" = None) -> Film:
        reached = "{:.0%} of the optimum" if self.summit else "index {:.4g}"
        captions = [f"Generation {i}: {reached.format(v)}." for i, v in enumerate(self.history, 1)]
        captions[-1] += f" Held-out macro-F1 {self.macro_f1(len(captions)):.3f}."
        plots = [self._particles(), self._documents(), self._curve(pinned)]
        if self.fronts:
            plots.append(self._front)
        return Film(plots, captions, " ".join([watch, *self.hints]).strip(), ease=1.5)

    def _particles(self) -> Plot:
        layers = [
            Layer("trails", self.shadows, BLUE, 0.8, 0.3),
            Layer("points", self.shadows, BLUE, 5),
        ]
        if not self.summit:
            return Plot("Particles", layers, "toward equal, larger weights →")
        return Plot(
            "Particles", [Layer("star", [(1, 0)], RED, 15), *layers], "toward the optimum ★ →"
        )

    def _documents(self) -> Plot:
        last, labels = self.points(len(self.generations))[1], self.fold.y_new
        maps = np.full((len(self.generations), *last.shape), np.nan)
        maps[: len(self.maps) or 1], maps[-1] = self.maps or np.nan, last
        if last.shape[1] == 1:  # a row for each class
            rows = np.unique(labels, return_inverse=True)[1] + np.arange(len(labels)) * 0.618 % 0.7
            maps = np.dstack(np.broadcast_arrays(maps[..., 0], 5.6 * rows / rows.max() - 2.8))
        points = Layer("points", maps[..., :2], size=3.6, alpha=0.75, labels=labels)
        return Plot("Held-out documents", [points], xlim=(-3, 3), ylim=(-3, 3))

    def _curve(self, pinned: "Recording | None") -> Plot:
        layers = [Layer("curve", list(enumerate(self.history, 1)), BLUE, 1.5)]
        xlabel = "generation"
        if pinned and self.comparable(pinned):
            xlabel += " (grey: the pinned run)"
            layers.insert(0, Layer("line", list(enumerate(pinned.history, 1)), GREY, 4, 0.6))
        if not self.summit:
            return Plot("Index", layers, xlabel, ticks=True)
        layers.append(Layer("dashes", [(1, 1), (len(self.history), 1)]))
        return Plot("Share of the optimum", layers, xlabel, ylim=(0, 1.05), ticks=True)

    @cached_property
    def _front(self) -> Plot:
        members = np.array(list(zip_longest(*self.fronts, fillvalue=(np.nan, np.nan))))
        layers = [Layer("points", members.swapaxes(0, 1)[..., ::-1], BLUE, 3, glide=False)]
        exact = self.run.swarm.space.exact_front() if self.run.swarm.n_directions == 1 else None
        if exact is not None:
            layers.append(Layer("dashes", exact[:, ::-1]))
        return Plot("Pareto front", layers, "f₂ (minimise)", "f₁ (maximise)")

    @cached_property
    def hints(self) -> list[str]:
        return list(self._hints())

    def _hints(self) -> Iterator[str]:
        """What the whole run shows. Each is measured, and none foretold from the settings."""
        settings, history, spread = self.settings, self.history, np.mean(self.spreads[-10:])
        if len(history) > 1 and np.allclose(self.shadows[0], self.shadows[-1], atol=1e-6):
            yield "No particle ever moves."
        elif self.summit and history[-1] < _NEAR and not self.fronts:
            if spread < _TOGETHER:
                yield f"The swarm collapses to a point, at {history[-1]:.0%} of the optimum."
            elif spread > _SCATTERED:
                yield f"The particles stay scattered, {spread:.0f}° from the best one at the end."
        if len(history) > 1 and history.max() <= history[0] * (1 + 1e-9):
            yield "No generation betters the first."
        if "chaos_a" in settings:
            verdict = describe_chaos(settings["chaos_v"], settings["chaos_a"], settings["chaos_r"])
            if "not chaotic" in verdict:
                yield f"About the chaotic map: {verdict}"
        if settings["n_components"] == 3:
            yield "The map shows two of the three axes; the score uses all."
