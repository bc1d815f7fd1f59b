"""Every swarm parameter on a slider, beside the particles and the map that they find."""

import html
import math
import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import ipywidgets as widgets
import numpy as np
from matplotlib.collections import LineCollection
from traitlets import Bunch

from ppkit.corpus import Source, load_corpus
from ppkit.experiments.dataset import one_fold
from ppkit.fast import one_thread
from ppkit.lab.panel import Panel, button, ladder, menu, paragraph, row, slider
from ppkit.lab.plots import plot_convergence, plot_front, plot_map
from ppkit.lab.recording import SCENES, Recording
from ppkit.lab.style import BLUE, GREY, RED, can_draw, class_key, class_names, class_style
from ppkit.lab.widgets import chaos_sliders
from ppkit.pursuit.chaotic_maps import CHAOTIC_MAPS
from ppkit.pursuit.indices import INDICES
from ppkit.pursuit.searches import CHAOTIC, MULTI_OBJECTIVE, SEARCHES
from ppkit.pursuit.settings import ZASLAVSKII, idle_settings
from ppkit.pursuit.sharing import sharing_work

_DOCUMENTS = 1600  # few enough to follow a slider
_FRAMES, _TRAIL = 60, 8  # frames in one playing; generations in a particle's trail
_TIGHT: dict = {"loc": "lower center", "columnspacing": 0.6, "handletextpad": 0, "borderaxespad": 0}
_CALL = """import ppkit
from ppkit import lab
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

X, y, X_new, y_new, _ = lab.one_fold(ppkit.load_corpus({source}).sample({documents}), folds=4)
pursuit = ppkit.ProjectionPursuit(
    {settings}
)
print(lab.f1_scores(y_new, make_pipeline(pursuit, SVC()).fit(X, y).predict(X_new)))"""


class Playground(Panel):
    """One search on a sample of a corpus, with a quarter held out. It uses no restart or polish."""

    def __init__(self, source: Source = "comp", **reading: Any):
        self.fold = one_fold(load_corpus(source, **reading).sample(_DOCUMENTS), folds=4)
        name = repr(str(source)) if isinstance(source, str | os.PathLike) else "corpus"
        self._source = ", ".join([name, *(f"{key}={value!r}" for key, value in reading.items())])
        self._shared: dict = {}
        self.recording: Recording | None = None
        self.pinned: Recording | None = None
        self._backdrop: tuple = ()

        self._classes = np.unique(self.fold.y_new)
        settings = _controls(len(set(self.fold.y)) - 1, min(self.fold.X.shape) // 2)
        self._defaults = {name: control.value for name, control in settings.items()}
        shown = slider("shown", self._defaults["n_generations"], 1, self._defaults["n_generations"])
        super().__init__(settings | {"shown": shown}, (9.6, 3.0), 4)
        names = class_names(self._classes)[:10]
        marks = [self.axes[0].plot([], ls="", **class_style(i))[0] for i in range(len(names))]
        self.figure.legend(marks, names, ncols=max(5, len(names)), fontsize=10, **_TIGHT)

        self.buttons = {name: button(name, partial(self._start, name)) for name in SCENES}
        self.buttons["Reset"] = button("Reset", self._start)
        self.buttons["Pin"] = button("Pin", self._pin)
        self._play = widgets.Play(_FRAMES, min=0, max=_FRAMES, interval=80, show_repeat=False)
        self._play.observe(self._advance, "value")
        self._play.observe(self.refresh, "playing")
        settings["n_generations"].observe(self._resize, "value")
        self._code = widgets.HTML()
        self.view.children = [
            row(*settings.values()),
            row(self._play, shown, *self.buttons.values()),
            *(self.status, self.image, self.progress, self._code),
        ]

    def call(self) -> str:
        """Python that repeats the run, up to the generation that is shown."""
        assert self.recording
        settings, generations = dict(self.recording.settings), self.recording.generations
        if (shown := self.controls["shown"].value) < len(generations):
            settings["n_evaluations"] = generations[shown - 1].evaluations
        arguments = [f"{key}={value!r}," for key, value in settings.items()]
        lines = (" ".join(arguments[i : i + 4]) for i in range(0, len(arguments), 4))
        written = "\n    ".join(lines)
        return _CALL.format(source=self._source, documents=_DOCUMENTS, settings=written)

    def work(self, **values: Any) -> Iterator[float]:
        idle = idle_settings(values)
        if values["search"] not in CHAOTIC:
            idle |= {"chaos", *ZASLAVSKII}
        if values["search"] not in MULTI_OBJECTIVE:
            idle.add("from_archive")
        for name, control in self.controls.items():
            control.disabled = name in idle
        used = {name: value for name, value in values.items() if name not in {"shown", *idle}}
        settings = {k: round(v, 6) if isinstance(v, float) else v for k, v in used.items()}
        if self.recording and self.recording.settings == settings:
            return
        self.recording, self._code.value = None, ""
        with one_thread():
            with sharing_work(self._shared):
                recording = Recording(settings, self.fold)
            yield from recording.record()
        self.recording = recording

    def paint(self, **values: Any) -> str:
        """Axes and their text are drawn once for a run, and each frame over a copy of them."""
        recording = self.recording
        assert recording
        if self._backdrop[:2] != (recording, self.pinned):
            super().paint()
            self._backdrop = recording, self.pinned, self._canvas.copy_from_bbox(self.figure.bbox)
        self._canvas.restore_region(self._backdrop[2])
        shown, moving = min(values["shown"], len(recording.generations)), self._play.playing
        for artist in self._frame(recording, shown):
            self.figure.draw_artist(artist)
            artist.remove()
        if not moving:
            self._code.value = (
                "<details><summary>The Python call for this map: click it, then copy</summary>"
                f'<pre style="user-select:all">{html.escape(self.call())}</pre></details>'
            )
        return self._describe(recording, shown, moving)

    def draw(self, **_: Any) -> str:
        recording = self.recording
        assert recording
        particles, documents, curve, front = self.axes
        places = [(0.02, 0.28), (0.33, 0.29), (0.7, 0.28), (0, 0.1)]
        if recording.fronts:
            places = [(0.02, 0.2), (0.24, 0.22), (0.54, 0.2), (0.8, 0.18)]
        for ax, (left, width) in zip(self.axes, places, strict=True):
            ax.set_position((left, 0.25, width, 0.65))
        front.set_visible(bool(recording.fronts))

        shadows = np.vstack(recording.shadows)
        particles.update_datalim([shadows.min(axis=0), shadows.max(axis=0)])
        if recording.summit:
            particles.plot([0, 1], [0, 0], "*", color=RED, ms=15, markevery=[1])
        goal = "toward the optimum ★" if recording.summit else "toward equal, larger weights"
        particles.set(xticks=[], yticks=[], xlabel=f"{goal} →", title="Particles")
        one_axis = recording.settings["n_components"] == 1
        height = (0.4, len(self._classes) + 0.6) if one_axis else (-3, 3)
        documents.set(xticks=[], yticks=[], xlim=(-3, 3), ylim=height, title="Held-out documents")

        if self.pinned and recording.comparable(self.pinned):
            plot_convergence(self.pinned.history, None, curve, color=GREY, lw=4, alpha=0.6)
        optimum = 1 if recording.summit else None
        plot_convergence(recording.history, optimum, curve, color=BLUE, alpha=0.15)
        curve.set(ylabel="", title="Index")
        if optimum:
            curve.set(ylim=(0, 1.05), title="Share of the optimum")
        if recording.fronts:
            swarm = recording.run.swarm
            exact = swarm.space.exact_front() if swarm.n_directions == 1 else None
            plot_front(np.vstack(recording.fronts[::10]), exact, front, alpha=0)
            front.set(xlabel="f₂ (minimise)", ylabel="f₁ (maximise)", title="Pareto front")
            front.set(xticks=[], yticks=[])
        for ax in self.axes:
            ax.autoscale_view()
            ax.set_autoscale_on(False)
        return ""

    def _frame(self, recording: Recording, shown: int) -> list:
        particles, documents, curve, front = self.axes
        trails = np.stack(recording.shadows[max(shown - _TRAIL, 0) : shown], axis=1)
        paths = LineCollection(list(trails), color=BLUE, alpha=0.3, lw=0.8)
        artists: list = [particles.add_collection(paths)]
        artists += particles.plot(*trails[:, -1].T, "o", color=BLUE, mec="white")
        plot_map(recording.points(shown)[1], self.fold.y_new, (), documents, legend=False)
        documents.set(xlabel="", ylabel="")
        artists += documents.lines
        history = recording.history[:shown]
        artists += curve.plot(range(1, shown + 1), history, "-o", color=BLUE, markevery=[-1])
        if recording.fronts:
            artists += front.plot(*recording.fronts[shown - 1].T[::-1], ".", color=BLUE)
        return artists

    def _describe(self, recording: Recording, shown: int, moving: bool) -> str:
        value = recording.history[shown - 1]
        reached = f"{value:.0%} of the optimum" if recording.summit else f"index {value:.4g}"
        score = "" if moving else f"; held-out macro-F1 {recording.macro_f1(shown):.3f}"
        summary = f"Generation {shown}: {reached}{score}."
        if pinned := self.pinned:
            current = recording.settings
            changes = [f"{k}={v}" for k, v in pinned.settings.items() if v != current.get(k)]
            name, last = ", ".join(changes) or "this run", pinned.macro_f1(len(pinned.generations))
            summary += f" Pinned ({name}): macro-F1 {last:.3f} at its end."
            if not recording.comparable(pinned):
                summary += " Its curve is of another kind, and is not drawn."
        now = {name: self.controls[name].value for name in self._defaults}
        remarks = [watch for changes, watch in SCENES.values() if now == self._defaults | changes]
        remarks += recording.hints
        if not can_draw("".join(self._classes)):
            remarks.append(class_key(self._classes))
        return paragraph(summary) + paragraph(" ".join(remarks) or " ")

    def _start(self, scene: str = "") -> None:
        values = self._defaults | (SCENES[scene][0] if scene else {})
        self.assign(**values, shown=values["n_generations"])

    def _pin(self) -> None:
        self.pinned = None if self.pinned else self.recording
        self.buttons["Pin"].description = "Unpin" if self.pinned else "Pin"
        self.refresh()

    def _resize(self, change: Bunch) -> None:
        self.controls["shown"].max = self.controls["shown"].value = change.new

    def _advance(self, change: Bunch) -> None:
        shown = self.controls["shown"]
        shown.value = max(change.new, math.ceil(shown.max * (change.new / _FRAMES) ** 1.5))


def _controls(least: int, most: int) -> dict[str, widgets.Widget]:
    sizes = [least, *(size for size in (8, 16, 30, 50, 100, 200, 400) if least < size <= most)]
    of_chaos = {f"chaos_{name}": control for name, control in chaos_sliders("chaos ").items()}
    return {
        "search": menu("search", [name for name in SEARCHES if name != "gradient"], "cpso"),
        "space": menu("space", {"ridge (repaired)": "ridge", "box (as printed)": "box"}),
        "index": menu("index", list(INDICES)),
        "from_archive": widgets.Checkbox(description="K-a", layout={"width": "272px"}),
        "search_size": ladder("size", max((s for s in sizes if s <= 100), default=least), sizes),
        "n_components": slider("dimension", 2, 1, 3),
        "n_particles": slider("particles", 21, 1, 96),
        "n_generations": slider("generations", 200, 10, 1000, 10),
        "inertia": slider("inertia", 0.6, 0, 1.2, 0.05),
        "c1": slider("c₁", 1.7, 0, 4, 0.1),
        "c2": slider("c₂", 1.7, 0, 4, 0.1),
        "random_state": slider("seed", 0, 0, 99),
        "chaos": menu("chaotic map", ["zaslavskii", *CHAOTIC_MAPS]),
        **of_chaos,
    }
