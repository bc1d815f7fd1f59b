"""Films: computed in Python, and played by web/player.js in a notebook or on an offline page."""

import base64
import io
import json
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Literal, Self

import anywidget
import ipywidgets as widgets
import numpy as np
import traitlets
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from PIL import Image

from ppkit.lab.panel import Panel, web
from ppkit.lab.style import class_names, class_style, draw_arrows, ink, literal, png

_TRAIL, _GIF_RATE = 8, 8  # frames in a trail; a GIF's pictures a second


@dataclass
class Layer:
    """A "curve" has one point for each frame, and grows. "arrows" start at the origin."""

    kind: Literal["points", "star", "line", "dashes", "curve", "trails", "arrows"]
    xy: ArrayLike  # (points, 2), or (frames, points, 2); NaN hides a point
    colour: str = ""  # by default, that of text
    size: float = 1  # of a mark or a line, in points
    alpha: float = 1
    labels: ArrayLike = ()  # each point's class, or each arrow's name
    glide: bool = True


@dataclass
class Plot:
    title: str
    layers: list[Layer]
    xlabel: str = ""
    ylabel: str = ""
    xlim: tuple[float, ...] = ()  # by default, wide enough for every frame
    ylim: tuple[float, ...] = ()
    ticks: bool = False
    square: bool = False

    def __post_init__(self) -> None:
        points = np.vstack([np.reshape(layer.xy, (-1, 2)) for layer in self.layers])
        self.xlim, self.ylim = self.xlim or _span(points[:, 0]), self.ylim or _span(points[:, 1])


@dataclass
class Film:
    plots: list[Plot]
    captions: list[str]  # one for each frame
    note: str = ""
    start: int | None = None  # the frame shown at first, counted from 1; by default the last
    seconds: float = 8
    ease: float = 1  # above 1, the early frames play more slowly

    @property
    def classes(self) -> list:
        layers = (layer for plot in self.plots for layer in plot.layers if layer.kind == "points")
        return sorted({label for layer in layers for label in np.ravel(layer.labels).tolist()})

    def encode(self) -> str:
        """JSON for the browser."""
        classes = self.classes
        styles = [class_style(i, name=str(name)) for i, name in enumerate(classes)]
        plots = [
            vars(plot) | {"layers": [_encode(layer, plot, classes) for layer in plot.layers]}
            for plot in self.plots
        ]
        return json.dumps(vars(self) | {"plots": plots, "classes": styles}, default=float)

    def figure(self, shown: int) -> Figure:
        """One frame, counted from 1, for a still or a GIF."""
        classes, names = self.classes, class_names(self.classes)
        columns = 100 // (max(map(len, names), default=0) + 5)
        figure = Figure((9.6, 3.1 + 0.22 * -(-len(names) // columns)), layout="constrained")
        figure.suptitle(literal(self.captions[shown - 1], 130), x=0.01, ha="left", fontsize=10)
        for number, plot in enumerate(self.plots, 1):
            ax = figure.add_subplot(1, len(self.plots), number, xlim=plot.xlim, ylim=plot.ylim)
            ax.set(**{key: literal(vars(plot)[key], 50) for key in ("title", "xlabel", "ylabel")})
            ax.set_box_aspect(1 if plot.square else None)
            if not plot.ticks:
                ax.set(xticks=[], yticks=[])
            for layer in plot.layers:
                _draw(ax, layer, shown, classes)
        if names:
            marks = [ax.plot([], ls="", **class_style(i))[0] for i in range(len(names))]
            figure.legend(marks, names, loc="outside lower center", ncols=columns, fontsize=9)
        return figure


def _span(values: np.ndarray) -> tuple[float, float]:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.06 * (high - low) or 0.5
    return low - margin, high + margin


def _encode(layer: Layer, plot: Plot, classes: list) -> dict:
    low, high = np.transpose([plot.xlim, plot.ylim])
    shares = ((layer.xy - low) / (high - low)).clip(-99, 99).astype("<f2")
    xy, labels = base64.b64encode(shares.tobytes()).decode(), np.ravel(layer.labels)
    data = vars(layer) | {"xy": xy, "count": shares.shape[-2], "labels": labels.tolist()}
    if layer.kind == "points" and len(labels):
        data |= {"labels": [], "codes": np.searchsorted(classes, labels).tolist()}
    return data


def _draw(ax: Axes, layer: Layer, shown: int, classes: list) -> None:
    frames = np.array(layer.xy, ndmin=3)[:shown]
    xy, labels = frames[-1], np.ravel(layer.labels)
    look: dict = {"color": layer.colour or ink(), "alpha": layer.alpha, "lw": layer.size}
    match layer.kind:
        case "points" if len(labels):
            for i, label in enumerate(classes):
                look |= class_style(i, ls="", ms=layer.size, mew=0)
                ax.plot(*xy[labels == label].T, **look)
        case "curve":
            ax.plot(*xy.T, color=look["color"], alpha=0.15)
            ax.plot(*xy[:shown].T, "-o", markevery=[-1], **look)
        case "trails":
            ax.plot(frames[-_TRAIL - 1 :, :, 0], frames[-_TRAIL - 1 :, :, 1], **look)
        case "arrows":
            draw_arrows(ax, labels, xy)
        case kind:
            style = {"points": "o", "star": "*", "line": "-", "dashes": "--"}[kind]
            ax.plot(*xy.T, style, ms=layer.size, mew=0, **look)


class Screen(anywidget.AnyWidget):
    _esm, _css = web("player.js"), web("player.css")
    film = traitlets.Unicode().tag(sync=True)
    shown = traitlets.Int(1).tag(sync=True)  # the frame on which the film last stopped


class Player(Panel):
    """A subclass gives `make_film`, and may give `work`, `describe` and `scenes`."""

    def __init__(self, controls: dict[str, widgets.Widget] | None = None):
        self.film, self.screen = Film([], []), Screen()
        super().__init__(controls or {}, self.screen)
        self.screen.observe(lambda _: self.later(self._stopped), "shown")

    def make_film(self) -> Film:
        raise NotImplementedError

    def describe(self, shown: int) -> str:
        """HTML about the frame on which the film stopped, for what is too slow for captions."""
        return ""

    def scenes(self) -> dict[str, Film]:
        """Further films for the offline page."""
        return {}

    def paint(self, **_: object) -> str:
        before, self.film = self.film, self.make_film()
        with self.screen.hold_sync():
            self.screen.film = self.film.encode()
            if self.film.captions != before.captions:
                self.screen.shown = self.film.start or len(self.film.captions)
        return self.describe(self.screen.shown)

    def _stopped(self) -> None:
        if not self.error:
            self.status.value = self.describe(min(self.screen.shown, len(self.film.captions)))

    def set(self, shown: int | None = None, **values: object) -> Self:
        """`shown` is a frame, counted from 1."""
        super().set(**values)
        if shown is not None:
            self.screen.shown = int(np.clip(shown, 1, len(self.film.captions)))
            self.later(self._stopped).result()
        return self

    def still(self) -> bytes:
        return png(self.film.figure(self.screen.shown), 96)

    def save(self, path: str | Path) -> None:
        """Write an offline page (.html), an animation (.gif) or the frame that is shown (.png)."""
        path = Path(path).expanduser()
        if (suffix := path.suffix.lower()) not in (".html", ".gif", ".png"):
            raise ValueError(f"cannot save {path.name}: its name must end in .html, .gif or .png")
        self.require_picture()
        if suffix == ".gif":
            _save_gif(self.film, path)
        else:
            path.write_bytes(self.still() if suffix == ".png" else self._page().encode())

    def _page(self) -> str:
        films = {"As saved": self.film} | self.scenes()
        data = json.dumps([(name, film.encode()) for name, film in films.items()])
        return Template(web("player.html")).substitute(
            title=type(self).__name__,
            style=web("player.css"),
            script=web("player.js"),
            films=data.replace("<", "\\u003c"),  # so that no text can end its element
        )


def _save_gif(film: Film, path: Path) -> None:
    shares = np.linspace(0, 1, round(film.seconds * _GIF_RATE)) ** film.ease
    frames, repeats = np.unique(1 + np.rint(shares * (len(film.captions) - 1)), return_counts=True)
    pictures = [
        Image.open(io.BytesIO(png(film.figure(int(f)), 100))).convert("RGB") for f in frames
    ]
    palette = pictures[-1].quantize(64, Image.Quantize.FASTOCTREE)
    first, *rest = (p.quantize(palette=palette, dither=Image.Dither.NONE) for p in pictures)
    repeats[-1] += _GIF_RATE  # a second's rest at the end
    times = (repeats * 1000 // _GIF_RATE).tolist()
    first.save(path, save_all=True, append_images=rest, duration=times, loop=0)
