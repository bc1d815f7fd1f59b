"""What every widget shares: controls, one picture, and work that gives way to the next change."""

import html
import io
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import ipywidgets as widgets
import numpy as np
from IPython.display import HTML, display
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from ppkit.corpus.corpus import without_mathjax
from ppkit.lab.style import RED

_WORKER = ThreadPoolExecutor(1, "ppkit-panel")  # keeps the kernel free to hear the next change
_SETTLE = 0.02  # seconds for the rest of a burst of changes to arrive
_LOOK = {"layout": {"width": "272px"}, "style": {"description_width": "84px"}}
# A saved notebook keeps no live view, so this note stays behind. Beside a live one it is hidden.
_NOTE = """<style>.jp-OutputArea:has(.ppkit-live) .ppkit-note {display: none}
.ppkit-live .widget-readout {min-width: 58px} .ppkit-live .slider-container {margin: 0 4px}</style>
<p class="ppkit-note"><i>Run this cell to bring the panel to life.</i></p>"""


def slider(label: str, value: float, low: float, high: float, step: float = 1) -> widgets.Widget:
    kind = widgets.IntSlider if isinstance(step, int) else widgets.FloatSlider
    return kind(value, min=low, max=high, step=step, description=label, **_LOOK)


def ladder(label: str, value: float, values: Iterable[float]) -> widgets.Widget:
    """A slider over chosen values, for a setting whose small values matter most."""
    options = [(f"{v:g}", v) for v in sorted({*values, value})]
    return widgets.SelectionSlider(options=options, value=value, description=label, **_LOOK)


def menu(label: str, options: Iterable, value: object = None) -> widgets.Dropdown:
    control = widgets.Dropdown(options=options, description=label, **_LOOK)
    control.value = value or control.value
    return control


def button(label: str, action: Callable[[], object]) -> widgets.Widget:
    control = widgets.Button(description=label, layout={"width": "auto"})
    control.on_click(lambda _: action())
    return control


def row(*children: widgets.Widget) -> widgets.HBox:
    return widgets.HBox(children, layout={"flex_flow": "row wrap"})


def paragraph(text: object, colour: str = "inherit") -> str:
    style = f"margin:2px 0;line-height:1.4;white-space:pre-wrap;color:{colour}"
    return without_mathjax(f'<p style="{style}">{html.escape(str(text))}</p>')


def show_live(view: widgets.DOMWidget, name: str, still: bytes = b"") -> None:
    """Display a widget, with a still picture for readers who have no kernel."""
    box = widgets.Box([view], layout={"display": "block"}).add_class("ppkit-live")
    bundle = box._repr_mimebundle_() | {"text/plain": f"<{name}>"}
    display(bundle | ({"image/png": still} if still else {}), raw=True)
    display(HTML(_NOTE))


class Panel:
    """A subclass gives `controls` and `draw`; and `work`, if it has something slow to do first."""

    def __init__(self, controls: dict[str, widgets.Widget], size: tuple[float, float], plots: int):
        self.controls = controls
        self.figure = Figure(size, dpi=96)
        self.figure.set_layout_engine("none")  # an automatic layout is too slow
        self._canvas = FigureCanvasAgg(self.figure)
        margins = {"left": 0.07, "right": 0.98, "bottom": 0.6 / size[1], "top": 0.91, "wspace": 0.3}
        self.axes = list(self.figure.subplots(1, plots, gridspec_kw=margins, squeeze=False)[0])
        for ax in self.axes:
            ax.locator_params(nbins=4)  # text takes most of the drawing time
        self.image = widgets.Image(layout={"max_width": "100%", "object_fit": "contain"})
        self.status = widgets.HTML().add_class("ppkit-status")
        self.progress = widgets.FloatProgress(max=1, layout={"height": "8px"})
        self.progress.layout.visibility = "hidden"
        self.view = widgets.VBox([row(*controls.values()), self.progress, self.image, self.status])
        self.view.add_class("ppkit-panel")
        self._requests, self.error = 0, ""
        for control in controls.values():
            control.observe(self.refresh, "value")

    def work(self, **values: Any) -> Iterator[float]:
        """Yield the share done, often; a newer change stops it at the next yield."""
        yield 1

    def draw(self, *args: Any, **values: Any) -> str:
        """Draw on the empty axes, and return the status as HTML."""
        raise NotImplementedError

    def paint(self, **values: Any) -> str:
        for ax in self.axes:
            _wipe(ax)
        status = self.draw(**values)
        self._canvas.draw()
        return status

    def refresh(self, _: object = None) -> None:
        self._requests += 1
        self._latest = _WORKER.submit(self._update, self._requests, time.monotonic())

    def assign(self, **values: object) -> None:
        for name, value in values.items():
            self.controls[name].value = value

    def set(self, **values: object) -> "Panel":
        """Move controls from code, and wait for the picture."""
        self.assign(**values)
        self.refresh()
        self._latest.result()
        return self

    def _update(self, request: int, asked: float) -> None:
        time.sleep(max(0, asked + _SETTLE - time.monotonic()))
        if request != self._requests:
            return
        values = {name: control.value for name, control in self.controls.items()}
        try:
            next_report = time.monotonic() + 0.3
            for done in self.work(**values):
                if request != self._requests:
                    return
                if time.monotonic() > next_report:
                    self.progress.value, self.progress.layout.visibility = done, "visible"
                    next_report = time.monotonic() + 0.1
            status, self.error = self.paint(**values), ""
            pixels = Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")
            pixels.save(picture := io.BytesIO(), "png", compress_level=1)
            self.image.value, self.image.layout.visibility = picture.getvalue(), "visible"
        except Exception as error:  # raised in this thread, it would reach nobody
            self.error = f"This cannot run: {error}"
            status = paragraph(self.error, RED)
            self.image.layout.visibility = "hidden"  # it belongs to other settings
        self.status.value, self.progress.layout.visibility = status, "hidden"

    def _ipython_display_(self) -> None:
        if self.set().error:
            raise RuntimeError(self.error)
        show_live(self.view, type(self).__name__, bytes(self.image.value))


def _wipe(ax: Axes) -> None:
    """Like `ax.clear`, but keeping the ticks, which are slow to build."""
    for artist in [*ax.lines, *ax.collections, *ax.patches, *ax.images, *ax.texts, ax.get_legend()]:
        if artist:
            artist.remove()
    ax.containers.clear()
    ax.relim()
    ax.set_autoscale_on(True)
