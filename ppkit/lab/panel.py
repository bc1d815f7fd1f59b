"""What every widget shares: controls, one picture, and work that gives way to the next change."""

import html
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.resources import files
from typing import Any, Self

import ipywidgets as widgets
import numpy as np
import traitlets
from IPython.display import HTML, display
from matplotlib.figure import Figure

from ppkit.corpus.corpus import without_mathjax
from ppkit.lab.style import RED, png

_WORKER = ThreadPoolExecutor(1, "ppkit-panel")  # keeps the kernel free to hear the next change
_SETTLE = 0.02  # seconds for the rest of a burst of changes to arrive
_LOOK = {"layout": {"width": "272px"}, "style": {"description_width": "84px"}}


def web(name: str) -> str:
    return (files("ppkit.lab") / "web" / name).read_text("utf-8")


def slider(label: str, value: float, low: float, high: float, step: float = 1) -> widgets.Widget:
    kind = widgets.IntSlider if isinstance(step, int) else widgets.FloatSlider
    return kind(value, min=low, max=high, step=step, description=label, **_LOOK)


class Ladder(widgets.HBox):
    """A slider over chosen values, where the small ones matter most; and a box for any other."""

    value, disabled = traitlets.Any(), traitlets.Bool()

    def __init__(self, label: str, value: float, values: Iterable[float]):
        rungs = sorted({*values, value})
        kind = widgets.IntText if isinstance(value, int) else widgets.FloatText
        box, steps = kind(layout={"width": "80px"}), slider(label, 0, 0, len(rungs) - 1)
        steps.readout = False
        super().__init__([steps, box], value=value, layout={"width": "276px"})
        self.description = label
        nearest = (lambda v: np.abs(np.subtract(rungs, v)).argmin(), rungs.__getitem__)
        traitlets.link((self, "value"), (steps, "value"), nearest)
        traitlets.link((self, "value"), (box, "value"))
        for child in self.children:
            traitlets.dlink((self, "disabled"), (child, "disabled"))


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
    display(HTML(web("note.html")))
    if still:  # JupyterLab never falls back on a bundle's picture, so the note unfolds this one
        display({"image/png": still}, metadata={"image/png": {"width": 1}}, raw=True)


class Panel:
    """A subclass gives `paint` and `still`; and `work`, if it has something slow to do first."""

    def __init__(self, controls: dict[str, widgets.Widget], picture: widgets.DOMWidget):
        self.controls, self.picture = controls, picture
        self.status = widgets.HTML().add_class("ppkit-status")
        self.progress = widgets.FloatProgress(max=1, layout={"height": "8px"})
        self.progress.layout.visibility = "hidden"
        self.view = widgets.VBox([row(*controls.values()), self.progress, picture, self.status])
        self.view.add_class("ppkit-panel")
        self._requests, self.error = 0, ""
        for control in controls.values():
            control.observe(self.refresh, "value")

    def work(self, **values: Any) -> Iterator[float]:
        """Yield the share done, often; a newer change stops it at the next yield."""
        yield 1

    def paint(self, **values: Any) -> str:
        """Renew the picture, and return the status as HTML."""
        raise NotImplementedError

    def still(self) -> bytes:
        raise NotImplementedError

    def later(self, action: Callable[..., None], *arguments: object) -> Future:
        """Do this after the work in hand, which goes on."""
        return _WORKER.submit(action, *arguments)

    def refresh(self, _: object = None) -> Future:
        self._requests += 1
        return self.later(self._update, self._requests, time.monotonic())

    def assign(self, **values: object) -> None:
        for name, value in values.items():
            self.controls[name].value = value

    def set(self, **values: Any) -> Self:
        """Move controls from code, and wait for the picture."""
        self.assign(**values)
        self.refresh().result()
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
            self.picture.layout.visibility = "visible"
        except Exception as error:  # raised in this thread, it would reach nobody
            self.error = f"This cannot run: {error}"
            status = paragraph(self.error, RED)
            self.picture.layout.visibility = "hidden"  # it belongs to other settings
        self.status.value, self.progress.layout.visibility = status, "hidden"

    def require_picture(self) -> None:
        if self.set().error:
            raise RuntimeError(self.error)

    def _ipython_display_(self) -> None:
        self.require_picture()
        show_live(self.view, type(self).__name__, self.still())


class Sketch(Panel):
    """A panel that Matplotlib draws anew for each change. A subclass gives `draw`."""

    def __init__(self, controls: dict[str, widgets.Widget], size: tuple[float, float], plots: int):
        self.figure = Figure(size)
        self.figure.set_layout_engine("none")  # an automatic layout is too slow
        margins = {"left": 0.07, "right": 0.98, "bottom": 0.6 / size[1], "top": 0.91, "wspace": 0.3}
        self.axes = list(self.figure.subplots(1, plots, gridspec_kw=margins, squeeze=False)[0])
        for ax in self.axes:
            ax.locator_params(nbins=4)  # text takes most of the drawing time
        super().__init__(
            controls, widgets.Image(layout={"max_width": "100%", "object_fit": "contain"})
        )

    def draw(self, *args: Any, **values: Any) -> str:
        """Draw on the empty axes, and return the status as HTML."""
        raise NotImplementedError

    def paint(self, **values: Any) -> str:
        for ax in self.axes:  # like `ax.clear`, but keeping the ticks, which are slow to build
            drawn = [*ax.lines, *ax.collections, *ax.patches, *ax.images, *ax.texts]
            for artist in filter(None, [*drawn, ax.get_legend()]):
                artist.remove()
            ax.containers.clear()
            ax.relim()
            ax.set_autoscale_on(True)
        status = self.draw(**values)
        self.picture.value = png(self.figure, 96)
        return status

    def still(self) -> bytes:
        return bytes(self.picture.value)
