"""The upload form: evaluate a corpus, explore it, label new documents, and keep the model."""

import base64
import tempfile
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import ipywidgets as widgets

from ppkit.app.classifier import TextClassifier
from ppkit.app.evaluation import Evaluation, evaluate
from ppkit.app.explorer import Explorer
from ppkit.app.file_box import FileBox
from ppkit.app.methods import DEFAULT, METHODS
from ppkit.app.new_documents import classify
from ppkit.corpus.corpus import without_mathjax
from ppkit.experiments.runner import Runner
from ppkit.lab.panel import button, paragraph, row, show_live
from ppkit.lab.style import RED
from ppkit.outputs import csv_bytes

_STOPPED = "Stopped. Labels can still be made, by any method."


class Uploads:
    """Slow work runs in one thread, and its results are dropped if anything changed meanwhile."""

    def __init__(self) -> None:
        self.result: Evaluation | None = None
        self._worker, self._round = ThreadPoolExecutor(1, "ppkit-form"), 0
        self.labelled = FileBox("Labelled documents", True, self._restart)
        self.new = FileBox("New documents", False, self._relabel)
        methods = [("the best", ""), *((name, name) for name in METHODS)]
        self.method = widgets.Dropdown(description="method", options=methods)
        self.stop = button("Stop", partial(self._abandon, _STOPPED))
        self.keep = button("Make the model file", self._train)
        self.progress = widgets.FloatProgress(max=1)
        self.status, self.labels, self.model, self.report = (widgets.HTML() for _ in range(4))
        self.method.observe(lambda _: self._relabel(), "value")
        self._busy = row(self.progress, self.stop)
        parts = [self.labelled.view, self.new.view, row(self.method, self.keep, self.model)]
        self.view = widgets.VBox([*parts, self._busy, self.status, self.labels, self.report])
        self.view.add_class("ppkit-uploads")
        self._abandon("")

    def wait(self) -> "Uploads":
        """Until all the work that was asked for is done."""
        self._worker.submit(int).result()
        return self

    def _restart(self) -> None:
        self._abandon("")
        self.result, self.report.value, self.model.value = None, "", ""
        if corpus := self.labelled.corpus:
            self.new.prefer = corpus.text_columns
            self._submit("Comparing the methods…", self.report, self._evaluate)
        self.new.read()
        if corpus:
            self._submit("Drawing the maps…", self.report, self._explore)

    def _relabel(self) -> None:
        self.labels.value = ""
        if self.new.corpus and not self.labelled.corpus:
            self.labels.value = paragraph("Give labelled documents too.")
        elif self.new.corpus:
            self._submit("Labelling…", self.labels, self._classify)

    def _train(self) -> None:
        self._submit("Training the model…", self.model, self._model_link)

    def _abandon(self, message: str) -> None:
        self._round += 1
        self._busy.layout.display, self.status.value = "none", paragraph(message)
        self.keep.disabled = not self.labelled.corpus

    def _submit(self, message: str, target: widgets.HTML, work: Callable[..., str]) -> None:
        asked, choice = self._round, (self.new.corpus, self.method.value)

        def wanted() -> bool:  # only labels depend on that choice
            return target is not self.labels or choice == (self.new.corpus, self.method.value)

        def advance(done: int, total: int) -> None:
            if asked != self._round or not wanted():
                raise CancelledError
            self.progress.value, self._busy.layout.display = done / total, None
            self.status.value = paragraph(f"{message} {done} of {total}" if done else message)

        def run() -> None:
            try:
                advance(0, 1)
                page = work(advance)
            except CancelledError:
                page = None
            except Exception as error:  # raised in this thread, it would reach nobody
                page = paragraph(error, RED)
            if asked == self._round:
                if page and wanted():
                    target.value = page
                self._busy.layout.display, self.status.value = "none", ""

        self._worker.submit(run)

    def _evaluate(self, advance: Callable[[int, int], None]) -> str:
        assert self.labelled.corpus
        result = evaluate(self.labelled.corpus, runner=Runner(progress=advance), explain=True)
        advance(1, 1)
        self.result = result
        return _styled(result._repr_html_())

    def _explore(self, _: object) -> str:
        if not (result := self.result):
            return ""
        explorer = Explorer(result)
        link = _link("report.html", explorer.page.encode(errors="replace"), "Download this report")
        return _styled(result._repr_html_()) + link + explorer.frame

    def _classify(self, _: object) -> str:
        assert self.labelled.corpus and self.new.corpus
        method = self.method.value or (self.result.best if self.result else DEFAULT)
        labels = classify(self.labelled.corpus, self.new.corpus, method)
        first = labels.head(5).map(lambda cell: cell[:80] if isinstance(cell, str) else cell)
        table = _styled(first.to_html(index=False, float_format="{:.3f}".format, na_rep=""))
        return table + _link("labels.csv", csv_bytes(labels), f"Download all {len(labels):,} rows")

    def _model_link(self, _: object) -> str:
        corpus = self.labelled.corpus
        assert corpus
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.ppkit")
            TextClassifier().fit(corpus, corpus.require_classes()).save(path)
            return _link(path.name, path.read_bytes(), f"Download the model ({DEFAULT})")

    def _ipython_display_(self) -> None:
        show_live(self.view, "Uploads")


def _styled(markup: str) -> str:
    return without_mathjax(f'<div class="jp-RenderedHTMLCommon">{markup}</div>')


def _link(name: str, content: bytes, text: str) -> str:
    address = f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"
    return f'<a download="{name}" href="{address}"><u>{text}</u></a>'
