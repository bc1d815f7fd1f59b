"""The explorer: one offline page on which every document can be found and understood."""

import html
import json
from string import Template

import numpy as np
import pandas as pd
from bokeh.embed import json_item
from bokeh.models import ColumnDataSource, CustomJS, HoverTool, Range1d
from bokeh.plotting import figure
from bokeh.resources import Resources

from ppkit.app.evaluation import Evaluation
from ppkit.app.private import WEB, Private
from ppkit.lab.panel import show_live
from ppkit.lab.plots import plot_maps
from ppkit.lab.style import BLUE, GREY, PALETTE, png

_CLEAR: dict = dict.fromkeys(["background_fill_color", "border_fill_color", "toolbar_location"])


def report(result: Evaluation) -> str:
    """The page, which holds the documents' text and needs neither a kernel nor a network."""
    corpus, atlas = result.corpus, result.atlas
    scope = f"All {len(corpus):,} documents are here."
    if len(atlas.shown) < len(corpus):
        scope = (
            f"A sample is here: {len(atlas.shown):,} of the {len(corpus):,} documents, with the "
            "mistakes taken first. The tables count them all."
        )
    classes = result.per_class().query("method == @result.best").drop(columns="method")
    words = classes["class"].map(lambda name: ", ".join(atlas.class_words[name]))
    weights = pd.DataFrame(atlas.view_weights.items(), columns=["view", "weight"])
    texts = {"name": corpus.name, "scope": scope, "best": result.best}
    data = json.dumps(_data(result), ensure_ascii=False, separators=(",", ":"))
    return Template((WEB / "explorer.html").read_text("utf-8")).substitute(
        {key: html.escape(text) for key, text in texts.items()},
        ranking=result._repr_html_(),
        classes=_table(classes.assign(words=words)),
        weights=_table(weights),
        bokeh=Resources("inline", components=["bokeh"]).render_js(),
        data=data.replace("<", "\\u003c"),  # so that no text can end its element
        script=(WEB / "explorer.js").read_text("utf-8"),
    )


class Explorer:
    """The page in a notebook. A saved notebook keeps only a still."""

    def __init__(self, result: Evaluation):
        self.result, self.page = result, report(result)

    @property
    def frame(self) -> str:
        style = "width:100%;height:820px;border:0"
        page = html.escape(self.page)
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'

    def _ipython_display_(self) -> None:
        show_live(Private(self.frame), "Explorer", png(plot_maps(self.result.atlas.maps), 60))


def _table(table: pd.DataFrame) -> str:
    return table.to_html(index=False, float_format="{:.3f}".format, border=0)  # pandas escapes


def _data(result: Evaluation) -> dict:
    shown, maps = result.atlas.shown, []
    corpus, answers = result.corpus.take(shown), result.atlas.answers.iloc[shown]
    for plane in result.atlas.maps:
        kept = np.isin(plane.rows, shown)
        x, y = plane.points[kept].round(4).T.tolist()
        rows = np.searchsorted(shown, plane.rows[kept]).tolist()
        maps.append({"rows": rows, "x": x, "y": y, "groups": plane.groups, "poles": plane.poles})
    return {
        "id": corpus.ids,
        "text": corpus.texts,
        "label": corpus.require_labels().tolist(),
        "predicted": answers["label"].tolist(),
        "probability": answers["probability"].fillna(0).round(4).tolist(),
        "runnerUp": answers["runner_up"].tolist(),
        "rival": answers["rival"].tolist(),
        "known": answers["known"].tolist(),
        "reasons": answers["reasons"].tolist(),
        "maps": maps,
        "colours": [*PALETTE[:6], "#B8A800", GREY],  # seen on a light and on a dark page
        "plots": [json_item(_map_plot(), "plot"), json_item(_coverage_plot(result), "coverage")],
    }


def _map_plot() -> figure:
    """Empty; the page's script fills it."""
    ranges = {"x_range": Range1d(-3, 3), "y_range": Range1d(-3, 3)}
    tools: dict = {"tools": "pan,wheel_zoom", "active_scroll": "wheel_zoom"}
    plot = figure(name="map", sizing_mode="stretch_both", min_border=0, **ranges, **tools, **_CLEAR)
    plot.axis.visible = plot.grid.visible = False
    ring = {"fill_color": None, "level": "overlay"}  # so that the points need no redrawing
    layers: dict[str, dict] = {
        "right": {"size": 5, "fill_color": "colour", "fill_alpha": 0.65, "line_color": None},
        "wrong": {"marker": "x", "size": 8, "line_color": "colour", "line_width": 2},
        "found": {"size": 11, "line_color": GREY, "line_width": 1.5, **ring},
        "chosen": {"size": 20, "line_color": "#E0007A", "line_width": 3, **ring},
    }
    for name, look in layers.items():
        source = ColumnDataSource({key: [] for key in ("x", "y", "colour", "tip")}, name=name)
        plot.scatter("x", "y", source=source, **look)
    plot.add_tools(HoverTool(tooltips="@tip", renderers=plot.renderers[:2], limit=3))
    plot.js_on_event("tap", CustomJS(code="window.tapped(cb_obj.x, cb_obj.y)"))
    return plot


def _coverage_plot(result: Evaluation) -> figure:
    names = {"x_axis_label": "share labelled, the surest first", "y_axis_label": "accuracy"}
    plot = figure(height=240, sizing_mode="stretch_width", tools="", **names, **_CLEAR)
    curve = result.coverage()
    plot.line(curve["share"].tolist(), curve["accuracy"].tolist(), color=BLUE, line_width=3)
    plot.axis.major_label_text_color = plot.axis.axis_label_text_color = GREY
    plot.grid.grid_line_color, plot.grid.grid_line_alpha = GREY, 0.2
    return plot
