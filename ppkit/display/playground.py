"""Every swarm parameter on a slider."""

import html
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import ipywidgets as widgets
import numpy as np
from sklearn.preprocessing import StandardScaler

from ppkit import chaos
from ppkit.compiled import one_thread
from ppkit.corpus import Source, load_corpus
from ppkit.display.panel import Panel, menu, paragraph, row, slider
from ppkit.display.plots import plot_convergence, plot_front, plot_map
from ppkit.display.style import BLUE, GREY, RED, class_names, class_style
from ppkit.pursuit.archive import Archive
from ppkit.pursuit.estimator import SEARCH_ONLY, ProjectionPursuit
from ppkit.pursuit.indices import INDICES
from ppkit.pursuit.ridge import RidgeSpace
from ppkit.pursuit.run import Run
from ppkit.pursuit.searches import CHAOTIC, SEARCHES, Generation
from ppkit.studies.dataset import Dataset, f1_scores
from ppkit.studies.maps import poles
from ppkit.studies.methods import MapClassifier

_DOCUMENTS = 1600  # few enough to follow a slider
_CALL = """import ppkit
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from ppkit.studies.dataset import Dataset, f1_scores

data = Dataset.of(ppkit.load_corpus({source}).sample({documents}))
split = data.folds(4, seed=0)[0]
train, test, terms = data.weighted(split)
pursuit = ppkit.ProjectionPursuit(
    {settings}
)
model = make_pipeline(pursuit, SVC()).fit(train, data.labels[split.train])
print(f1_scores(data.labels[split.test], model.predict(test)))"""


@dataclass
class _Recording:
    settings: dict[str, Any]
    run: Run
    generations: list[Generation] = field(default_factory=list)
    fronts: list[np.ndarray | None] = field(default_factory=list)
    macro_f1: float = np.nan  # of the generation last shown

    def add(self, state: Generation) -> None:
        """Keep what a picture needs; whole swarms and archives would take gigabytes."""
        self.fronts.append(state.archive.objectives if state.archive else None)
        if archive := state.archive:
            top = np.argsort(-archive.scores, kind="stable")[:3]
            members = tuple(archive.positions[i] for i in top)
            archive = Archive(members, archive.objectives[top], archive.scores[top])
        self.generations.append(Generation(state.best[None], state.best, state.score, archive))

    @property
    def history(self) -> list[float]:
        return [state.score for state in self.generations]


class Playground(Panel):
    """One search on a sample of a corpus, with a quarter held out. It uses no restart or polish."""

    def __init__(self, source: Source = "comp", **reading: Any):
        data = Dataset.of(load_corpus(source, **reading).sample(_DOCUMENTS))
        split = data.folds(4, seed=0)[0]
        self._train, self._test, self._terms = data.weighted(split)
        self._y, self._truth = data.labels[split.train], data.labels[split.test]
        name = repr(str(source)) if not hasattr(source, "columns") else "frame"
        self._source = ", ".join([name, *(f"{key}={value!r}" for key, value in reading.items())])
        self._spaces: dict[tuple, Any] = {}
        self._exact_fronts: dict[Any, np.ndarray] = {}
        self.recording: _Recording | None = None
        self.pinned: _Recording | None = None

        settings = {
            "search": menu("search", [*SEARCHES, "exact"], "mocpso"),
            "space": menu("space", {"ridge (repaired)": "ridge", "box (as printed)": "box"}),
            "index": menu("index", list(INDICES)),
            "n_components": slider("dimension", 2, 1, 3),
            "from_archive": widgets.Checkbox(description="K-a", layout={"width": "270px"}),
            "random_state": slider("seed", 0, 0, 99),
            "n_particles": slider("particles", 21, 1, 96),
            "n_generations": slider("generations", 200, 10, 1000, 10),
            "inertia": slider("inertia", 0.6, 0, 1.2, 0.05),
            "c1": slider("c₁", 1.7, 0, 4, 0.1),
            "c2": slider("c₂", 1.7, 0, 4, 0.1),
            "chaos_v": slider("map v", chaos.V, 400, 401, 0.05),
            "chaos_a": slider("map a", chaos.A, 0, 15, 0.0005),
            "chaos_r": slider("map r", chaos.R, 0, 6, 0.1),
        }
        shown = slider("shown", 200, 1, 200)
        super().__init__(settings | {"shown": shown}, (11, 3.9), 3)
        for ax, (left, width) in zip(
            self.axes, [(0.085, 0.36), (0.52, 0.2), (0.79, 0.2)], strict=True
        ):
            ax.set_position((left, 0.23, width, 0.7))
        names = class_names(np.unique(self._truth))[:10]
        marks = [self.axes[0].plot([], ls="", ms=5, **class_style(i))[0] for i in range(len(names))]
        self.figure.legend(marks, names, loc="lower center", ncols=max(5, len(names)), fontsize=8)

        start = {name: control.value for name, control in settings.items()}
        paper = start | {"space": "box", "from_archive": True, "n_generations": 500}
        self.buttons = {
            label: widgets.Button(description=label)
            for label in ("Pin", "Paper's settings", "Reset")
        }
        self.buttons["Pin"].on_click(self._pin)
        self.buttons["Paper's settings"].on_click(lambda _: self._assign(paper))
        self.buttons["Reset"].on_click(lambda _: self._assign(start))
        self._play = widgets.Play(200, min=1, max=200, step=3, interval=300)
        self._play.observe(self._rewind, "playing")
        widgets.link((self._play, "value"), (shown, "value"))
        settings["n_generations"].observe(self._resize, "value")
        self._code = widgets.HTML()
        self.view.children = [
            row(*settings.values()),
            row(self._play, shown, *self.buttons.values()),
            *self.view.children[1:],
            self._code,
        ]

    def call(self) -> str:
        """Python that repeats the run."""
        settings = self.recording.settings if self.recording else {}
        arguments = [f"{key}={value!r}," for key, value in (settings | SEARCH_ONLY).items()]
        lines = (" ".join(arguments[i : i + 4]) for i in range(0, len(arguments), 4))
        return _CALL.format(
            source=self._source, documents=_DOCUMENTS, settings="\n    ".join(lines)
        )

    def work(self, **values: Any) -> Iterator[float]:
        settings: dict[str, Any] = {
            k: round(v, 6) if isinstance(v, float) else v for k, v in values.items()
        }
        del settings["shown"]
        if self.recording and self.recording.settings == settings:
            return
        model = ProjectionPursuit(**settings | SEARCH_ONLY)
        with one_thread():
            run = model.begin(self._train, self._y, self._spaces)
            recording = _Recording(settings, run)
            for state in run:
                recording.add(state)
                yield len(recording.generations) / settings["n_generations"]
        self.recording = recording
        self._code.value = (
            "<details><summary>The Python call that repeats this run: click it, then copy</summary>"
            f'<pre style="user-select:all">{html.escape(self.call())}</pre></details>'
        )

    def draw(self, shown: int, **_: Any) -> str:
        assert self.recording
        recording, map_ax = self.recording, self.axes[0]
        shown = min(shown, len(recording.generations))
        run, state = recording.run, recording.generations[shown - 1]
        components = run.components(run.directions(state))
        scale = StandardScaler().fit(known := self._train @ components.T).transform
        points = scale(self._test @ components.T)
        predicted = MapClassifier().fit(scale(known), self._y).predict(points)
        scores = f1_scores(self._truth, predicted)
        recording.macro_f1 = scores["macro_f1"]
        title = f"Held-out documents: macro-F1 {recording.macro_f1:.3f}"
        pulls = poles(components, self._train, self._terms)
        plot_map(points, self._truth, pulls, map_ax, title=title, legend=False)
        optimum = self._draw_search(recording, shown)
        summary = (
            f"Generation {shown}: held-out macro-F1 {recording.macro_f1:.3f}, micro-F1 "
            f"{scores['micro_f1']:.3f}; index {state.score:.4g}"
            + (f", {state.score / optimum:.1%} of the exact optimum." if optimum else ".")
        )
        lines = [summary, *advice(recording.settings)]
        if self.pinned and self.pinned is not recording:
            old = self.pinned.settings
            changed = [f"{k}={v}" for k, v in old.items() if v != recording.settings[k]]
            lines.insert(1, f"Pinned ({', '.join(changed)}): macro-F1 {self.pinned.macro_f1:.3f}.")
        return "".join(map(paragraph, lines))

    def _draw_search(self, recording: _Recording, shown: int) -> float | None:
        (_, history_ax, front_ax), swarm = self.axes, recording.run.swarm
        space, exact, optimum = swarm.space, None, recording.run.optimum()
        if isinstance(space, RidgeSpace) and swarm.n_directions == 1:
            if space not in self._exact_fronts:
                self._exact_fronts[space] = space.exact_front(100)
            exact = self._exact_fronts[space]
        if self.pinned:
            plot_convergence(
                self.pinned.history, None, history_ax, color=GREY, lw=3, label="pinned"
            )
            plot_front(self.pinned.fronts[-1], None, front_ax, color=GREY, label="pinned")
        line = {"color": BLUE, "label": "this run", "marker": "o", "markevery": [-1]}
        plot_convergence(recording.history[:shown], optimum, history_ax, **line)
        history_ax.set(xlim=(0, swarm.n_generations), title="Convergence")
        plot_front(recording.fronts[shown - 1], exact, front_ax)
        best = recording.generations[shown - 1].positions
        f1, f2 = space.objectives(best, space.moments(best))[0]
        front_ax.plot(f2, f1, "*", color=RED, ms=11, label="answer")
        front_ax.set_title("Pareto front")
        for ax in (history_ax, front_ax):
            ax.legend(loc="lower right", fontsize=8)
        return optimum

    def _assign(self, values: dict[str, Any]) -> None:
        for name, value in (values | {"shown": values["n_generations"]}).items():
            self.controls[name].value = value

    def _pin(self, button: Any) -> None:
        self.pinned = None if self.pinned else self.recording
        button.description = "Unpin" if self.pinned else "Pin"
        self.refresh()

    def _resize(self, change: Any) -> None:
        self._play.max = self.controls["shown"].max = self.controls["shown"].value = change.new

    def _rewind(self, change: Any) -> None:
        if change.new and self._play.value + self._play.step > self._play.max:
            self._play.value = 1


def advice(settings: dict[str, Any]) -> Iterator[str]:
    """Why these settings break the map or the swarm."""
    if settings["space"] == "box":
        yield "As printed, no coordinate can fall and the space is vast: expect chance scores."
    if settings["search"] in CHAOTIC:
        v, a, r = (settings[f"chaos_{name}"] for name in "var")
        if chaos.lyapunov(v, a, r) < 0.05:
            yield "With these v, a and r the map is not chaotic: its numbers settle or repeat."
    if settings["search"].endswith("pso"):
        inertia, pull = settings["inertia"], settings["c1"] + settings["c2"]
        if settings["c2"] == 0 or settings["n_particles"] == 1:
            yield "With no leader (c₂ = 0, or one particle), particles stay where they start."
        elif pull >= 24 * (1 - inertia**2) / (7 - 5 * inertia):  # Poli's limit of stability
            yield "Inertia, c₁ and c₂ are too large together: speeds grow and the swarm scatters."
    if settings["from_archive"] and settings["n_components"] > 1:
        yield "The archive's best members are often nearly one direction, so the map is thin."
    if settings["n_components"] == 3:
        yield "The map shows the first two of the three axes; the score uses all three."
