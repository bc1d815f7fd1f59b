"""The upload form: evaluate a corpus, explore it, label new documents, and keep the model."""

import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import ipywidgets as widgets

from ppkit.app.classifier import TextClassifier
from ppkit.app.evaluation import Evaluation, evaluate
from ppkit.app.explorer import Explorer
from ppkit.app.file_box import FileBox
from ppkit.app.job import Job, Tell
from ppkit.app.methods import DEFAULT, METHODS
from ppkit.app.new_documents import classify
from ppkit.app.private import Private
from ppkit.corpus import Corpus
from ppkit.experiments.runner import Runner
from ppkit.lab.panel import paragraph, row, show_live
from ppkit.outputs import csv_bytes

_PRIVATE = "The model file is as private as the documents: it holds pieces of their text."
_NO_MODEL = f"Only {DEFAULT} has a model file. Choose that method to get the file and its labels."


class Form:
    def __init__(self) -> None:
        self.best = ""  # the method that the comparison chose
        self._folder = tempfile.TemporaryDirectory()
        self.labelled = FileBox("Labelled documents", True, self._restart)
        self.new = FileBox("New documents", False, self._relabel)
        methods = [("the best", ""), *((name, name) for name in METHODS)]
        self.method = widgets.Dropdown(description="method", options=methods)
        self.method.observe(lambda _: self._relabel(), "value")
        self.labels, self.report = Private(), Private()
        self.comparing = Job(self._compared, self.stop)
        self.labelling = Job(self.labels.show, self.stop)
        jobs = row(self.comparing.view, self.labelling.view)
        jobs.layout.min_height = "34px"  # so that nothing moves when they start
        parts = [jobs, self.labelled, self.new, self.method, self.labels, self.report]
        self.view = widgets.VBox(parts).add_class("ppkit-uploads")

    def stop(self) -> None:
        for job in (self.comparing, self.labelling):
            if job.process:
                job.end("Stopped.")

    def wait(self) -> "Form":
        """Until all the work that was asked for is done."""
        self.comparing.wait()
        self.labelling.wait()
        return self

    def _restart(self) -> None:
        self.comparing.end()
        self.best = ""
        self.report.show()
        if corpus := self.labelled.corpus:
            self.new.prefer = corpus.text_columns
            self.comparing.start(_compare, corpus)
        self.new.read()

    def _compared(self, markup: str, downloads: dict[str, bytes], best: str) -> None:
        self.report.show(markup, downloads)
        is_news, self.best = best != self.best, best
        if is_news and not self.method.value:
            self._relabel()

    def _relabel(self) -> None:
        self.labelling.end()
        self.labels.show()
        method = self.method.value or self.best or ("" if self.comparing.process else DEFAULT)
        if self.labelled.corpus and method:
            path = Path(self._folder.name, "model.ppkit")
            self.labelling.start(_label, self.labelled.corpus, self.new.corpus, method, path)
        elif self.new.corpus and not self.labelled.corpus:
            self.labels.show(paragraph("Give labelled documents too."))

    def _ipython_display_(self) -> None:
        show_live(self.view, "Uploads")


@cache
def Uploads() -> Form:
    """The kernel's one form, so that running its cell again brings back its files and results."""
    return Form()


def labelling_method(result: Evaluation) -> str:
    """The leader if its lead is clear, or else the method that gives probabilities."""
    is_clear = result.lead().get("low", 1) > 0
    return result.best if is_clear or DEFAULT not in set(result.ranking["method"]) else DEFAULT


def _compare(tell: Tell, corpus: Corpus) -> None:
    start, span, message = 0.0, 0.8, "Comparing the methods…"

    def advance(done: int, total: int) -> None:
        tell(("progress", start + span * done / total, message))

    advance(0, 1)
    result = evaluate(corpus, runner=Runner(progress=advance), explain=True)
    ranking, best = result._repr_html_(), labelling_method(result)
    tell(("result", ranking, {}, best))
    if corpus.several:  # it has no maps
        return
    start, span, message = 0.8, 0.15, "Drawing the maps…"
    advance(0, 1)
    explorer = Explorer(result)
    markup = ranking + _button("report.html", "Download this report") + explorer.frame
    tell(("result", markup, {"report.html": explorer.page.encode(errors="replace")}, best))


def _label(tell: Tell, corpus: Corpus, new: Corpus | None, method: str, path: Path) -> None:
    """Where there is a model file, the labels come from that very file."""
    tell(("progress", 0.1, f"Training {method}…"))
    markup, downloads = paragraph(_NO_MODEL), {}
    if new and corpus.fields.keys() - new.fields.keys():  # learn only from fields that both have
        shared = {name: texts for name, texts in corpus.fields.items() if name in new.fields}
        corpus = replace(corpus, fields=shared, text_columns=[])
    if method == DEFAULT:
        TextClassifier().fit(corpus, corpus.require_classes()).save(path)
        downloads[path.name] = path.read_bytes()
        markup = _button(path.name, f"Download the model ({DEFAULT})") + paragraph(_PRIVATE)
        tell(("progress", 0.8, "Labelling…"))
    if new:
        labels = classify(path if method == DEFAULT else corpus, new, method)
        if new.columns is None:  # files or mail
            labels["text"] = new.texts
        downloads["labels.csv"] = csv_bytes(labels)
        first = labels.head(5).map(lambda cell: cell[:80] if isinstance(cell, str) else cell)
        table = first.to_html(index=False, float_format="{:.3f}".format, na_rep="")
        markup = table + _button("labels.csv", f"Download all {len(labels):,} rows") + markup
    tell(("result", markup, downloads))


def _button(file: str, text: str) -> str:
    look = 'class="jupyter-button widget-button" style="width:auto;margin:2px"'
    return f'<button name="{file}" {look}>{text}</button>'
