"""Every swarm parameter on a slider, beside the particles and the map that they find."""

import html
import os
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import ipywidgets as widgets

from ppkit.base import UnsuitableError
from ppkit.corpus import Source, load_corpus
from ppkit.experiments.dataset import one_fold
from ppkit.fast import one_thread
from ppkit.lab.panel import Ladder, button, menu, paragraph, row, slider
from ppkit.lab.player import Film, Player
from ppkit.lab.recording import SCENES, Recording
from ppkit.lab.widgets import chaos_sliders
from ppkit.pursuit.chaotic_maps import CHAOTIC_MAPS
from ppkit.pursuit.indices import INDICES
from ppkit.pursuit.searches import CHAOTIC, MULTI_OBJECTIVE, SEARCHES
from ppkit.pursuit.settings import ZASLAVSKII, idle_settings
from ppkit.pursuit.sharing import sharing_work

_DOCUMENTS = 1600  # few enough to follow a slider
_SWITCH = {"True": "on", "False": "off"}
_CALL = """import ppkit
from ppkit import lab
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

X, y, X_new, y_new, _ = lab.one_fold(ppkit.load_corpus({source}).sample({documents}), folds=4)
pursuit = ppkit.ProjectionPursuit(
    {settings}
)
print(lab.f1_scores(y_new, make_pipeline(pursuit, SVC()).fit(X, y).predict(X_new)))"""


class Playground(Player):
    """One search on a sample of a corpus, with a quarter held out. It uses no restart or polish."""

    def __init__(self, source: Source = "comp", **reading: Any):
        self.fold = one_fold(load_corpus(source, **reading).sample(_DOCUMENTS), folds=4)
        name = repr(str(source)) if isinstance(source, str | os.PathLike) else "corpus"
        self._source = ", ".join([name, *(f"{key}={value!r}" for key, value in reading.items())])
        self._shared: dict = {}
        self.recording: Recording | None = None
        self.pinned: Recording | None = None
        super().__init__(_controls(len(set(self.fold.y)) - 1, min(self.fold.X.shape) // 2))
        self._defaults = {name: control.value for name, control in self.controls.items()}
        self.buttons = {name: button(name, partial(self._start, name)) for name in SCENES}
        self.buttons["Reset"] = button("Reset", self._start)
        self.buttons["Pin"] = button("Pin", partial(self.later, self._pin))
        controls, *rest = self.view.children
        self.view.children = [controls, row(*self.buttons.values()), *rest]

    def call(self) -> str:
        """Python that repeats the run, up to the generation that is shown."""
        assert self.recording
        settings, generations = dict(self.recording.settings), self.recording.generations
        if (shown := self.screen.shown) < len(generations):
            settings["n_evaluations"] = generations[shown - 1].evaluations
        arguments = [f"{key}={value!r}," for key, value in settings.items()]
        lines = (" ".join(arguments[i : i + 4]) for i in range(0, len(arguments), 4))
        written = "\n    ".join(lines)
        return _CALL.format(source=self._source, documents=_DOCUMENTS, settings=written)

    def work(self, **values: Any) -> Iterator[float]:
        settings = _used(values)
        for name, control in self.controls.items():
            control.disabled = name not in settings
        with one_thread():
            if not self.recording or self.recording.settings != settings:
                with sharing_work(self._shared):
                    recording = Recording(settings, self.fold)
                yield from recording.record()
                self.recording = recording
                self.status.value = self.paint()  # the end of the run need not wait for its maps
            yield from self.recording.record_maps()

    def make_film(self) -> Film:
        assert self.recording
        scenes = ((_used(self._defaults | changes), watch) for changes, watch in SCENES.values())
        watch = "".join(watch for settings, watch in scenes if settings == self.recording.settings)
        return self.recording.film(watch, self.pinned)

    def scenes(self) -> dict[str, Film]:
        films = {}
        for name, (changes, watch) in SCENES.items():
            with one_thread(), sharing_work(self._shared):
                recording = Recording(_used(self._defaults | changes), self.fold)
                list(chain(recording.record(), recording.record_maps()))
            films[name] = recording.film(watch, self.pinned)
        return films

    def describe(self, shown: int) -> str:
        recording, pinned = self.recording, self.pinned
        assert recording
        try:
            summary = (
                f"At generation {shown}, held-out macro-F1 is {recording.macro_f1(shown):.3f}."
            )
        except UnsuitableError:
            return paragraph(f"At generation {shown}, the archive has too few members for a map.")
        if pinned:
            changes = [
                f"{self.controls[name].description}: {_SWITCH.get(str(value), value)}"
                for name, value in pinned.settings.items()
                if value != recording.settings.get(name, value)
            ]
            last = pinned.macro_f1(len(pinned.generations))
            summary += f" Pinned ({', '.join(changes) or 'this run'}): {last:.3f} at its end."
            if not recording.comparable(pinned):
                summary += " Its curve is of another kind, and is not drawn."
        return paragraph(summary) + (
            "<details><summary>The Python call for this map: click it, then copy</summary>"
            f'<pre style="user-select:all">{html.escape(self.call())}</pre></details>'
        )

    def _start(self, scene: str = "") -> None:
        self.assign(**self._defaults | (SCENES[scene][0] if scene else {}))

    def _pin(self) -> None:
        """It waits its turn, and so pins a run that was still being computed."""
        self.pinned = None if self.pinned else self.recording
        self.buttons["Pin"].description = "Unpin" if self.pinned else "Pin"
        self._update(self._requests, 0)


def _used(values: dict) -> dict:
    """Without the settings that have no effect beside the others."""
    idle = idle_settings(values)
    if values["search"] not in CHAOTIC:
        idle |= {"chaos", *ZASLAVSKII}
    if values["search"] not in MULTI_OBJECTIVE:
        idle.add("from_archive")
    return {
        k: round(v, 6) if isinstance(v, float) else v for k, v in values.items() if k not in idle
    }


def _controls(least: int, most: int) -> dict[str, widgets.Widget]:
    sizes = [least, *(size for size in (8, 16, 30, 50, 100, 200, 400) if least < size <= most)]
    of_chaos = {f"chaos_{name}": control for name, control in chaos_sliders("chaos ").items()}
    return {
        "search": menu("search", [name for name in SEARCHES if name != "gradient"], "cpso"),
        "space": menu("space", {"ridge (repaired)": "ridge", "box (as printed)": "box"}),
        "index": menu("index", list(INDICES)),
        "from_archive": widgets.Checkbox(
            description="axes from the archive (K-a)", indent=False, layout={"width": "272px"}
        ),
        "search_size": Ladder("size", max((s for s in sizes if s <= 100), default=least), sizes),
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
