"""Notebook 11's widgets: a map whose points open their documents, and a form for uploads."""

import base64
import html
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd

from ppkit.corpus import Corpus, load_corpus, load_documents
from ppkit.display.panel import paragraph, row
from ppkit.display.plots import plot_map
from ppkit.display.style import RED, png, use_style
from ppkit.outputs import csv_bytes
from ppkit.studies.evaluation import Evaluation, evaluate
from ppkit.studies.labelling import classify

_MOST_POINTS = 1500
_EXCERPT = 1000  # characters
# Each point is a radio button over the picture, so choosing one needs no script and no kernel.
_STYLE = """<style>
.ppkit-map {position:relative; width:760px; max-width:100%; margin-bottom:170px}
.ppkit-map input {position:absolute; appearance:none; width:10px; height:10px; margin:-5px;
    border-radius:50%; cursor:pointer}
.ppkit-map input:hover, .ppkit-map input:checked {outline:2px solid black}
.ppkit-map div {position:absolute; top:100%; width:100%; height:165px; overflow:auto;
    background:var(--jp-layout-color1, white)}
.ppkit-map input + div {display:none}
.ppkit-map input:checked + div {display:block}
</style>"""


def _data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def mistakes(corpus: Corpus, result: Evaluation, n: int = 10) -> pd.DataFrame:
    """The best method's most confident mistakes, each with how its document starts."""
    table = result.mistakes().head(n)
    starts = [" ".join(corpus.texts[i][:200].split())[:80] for i in table["row"]]
    return table.drop(columns="row").assign(text=starts)


class DocumentMap:
    """The map of held-out documents. Click a point to read its document."""

    def __init__(self, corpus: Corpus, result: Evaluation):
        if result.map is None:
            raise ValueError(result.notes[-1])
        use_style()
        chosen = np.random.default_rng(0).permutation(len(result.map_rows))[:_MOST_POINTS]
        points = result.map.points[chosen]
        ax: Any = plot_map(points, result.map.labels[chosen], result.map.poles)
        self.picture = png(ax.figure, 110)
        places = (ax.transData - ax.figure.transFigure).transform(points[:, :2])
        parts = [
            f'<img src="{_data_uri("image/png", self.picture)}" style="width:100%;display:block">'
        ]
        parts.append("<div>Click a point to read its document.</div>")
        for (x, y), i, label in zip(
            places, result.map_rows[chosen], result.map.labels[chosen], strict=True
        ):
            heading = html.escape(f"{corpus.ids[i]} ({label})")
            text = corpus.texts[i][:_EXCERPT] + "…" * (len(corpus.texts[i]) > _EXCERPT)
            parts.append(
                f'<input type="radio" name="point" style="left:{x:.2%};top:{1 - y:.2%}" '
                f'title="{heading}"><div><b>{heading}</b>{paragraph(text)}</div>'
            )
        self.html = f'{_STYLE}<form class="ppkit-map">{"".join(parts)}</form>'

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        still = {"image/png": self.picture, "text/plain": "<DocumentMap>"}
        return widgets.HTML(self.html)._repr_mimebundle_() | still


class Uploads:
    """Evaluate an uploaded corpus, then label an upload of new documents."""

    def __init__(self) -> None:
        self.corpus: Corpus | None = None
        self.labelled = widgets.FileUpload(description="Labelled")
        self.new = widgets.FileUpload(description="New")
        self.options = {
            name: widgets.Text(description=name, placeholder=hint, continuous_update=False)
            for name, hint in [
                ("text", "found if empty"),
                ("label", "found if empty"),
                ("encoding", "UTF-8"),
            ]
        }
        self.report, self.labels = widgets.HTML(), widgets.HTML()
        for control in (self.labelled, *self.options.values()):
            control.observe(
                lambda _: self._show(self.labelled, self.report, self._evaluate), "value"
            )
        for control in (self.labelled, self.new, *self.options.values()):
            control.observe(lambda _: self._show(self.new, self.labels, self._classify), "value")
        form = [row(self.labelled, self.new), row(*self.options.values())]
        self.view = widgets.VBox([*form, self.labels, self.report]).add_class("ppkit-uploads")

    def _show(self, upload: Any, target: Any, make: Callable[..., str]) -> None:
        if not upload.value:
            return
        target.value = paragraph("Working…")
        options = {name: box.value.strip() or None for name, box in self.options.items()}
        try:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, Path(upload.value[0]["name"]).name)
                path.write_bytes(upload.value[0]["content"])
                target.value = make(path, **options)
        except Exception as error:  # raised in a callback, it would reach nobody
            target.value = paragraph(error, RED)

    def _evaluate(self, path: Path, **options: Any) -> str:
        self.corpus = None
        self.corpus = corpus = load_corpus(path, **options)
        result = evaluate(corpus)
        return "".join(
            [
                *map(paragraph, [corpus.summary(), *result.notes]),
                _table("Methods", result.ranking),
                DocumentMap(corpus, result).html if result.map else "",
                _table("Top terms", result.terms),
                _table("The most confident mistakes", mistakes(corpus, result)),
            ]
        )

    def _classify(self, path: Path, label: str | None, **options: Any) -> str:
        if self.corpus is None:
            raise ValueError("upload labelled documents first")
        labels = classify(self.corpus, load_documents(path, **options))
        link = f'<a download="labels.csv" href="{_data_uri("text/csv", csv_bytes(labels))}">'
        return (
            _table("Labels", labels.head(10))
            + f"{link}<u>Download all {len(labels):,} rows</u></a>"
        )

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return self.view._repr_mimebundle_() | {
            "text/plain": "<Uploads: run this cell to see the form>"
        }


def _table(heading: str, table: pd.DataFrame) -> str:
    markup = table.to_html(index=False, float_format="{:.3f}".format, border=0)  # pandas escapes
    return f'<h4>{heading}</h4><div class="jp-RenderedHTMLCommon">{markup}</div>'
