"""Plots of maps, searches and predictions. Each takes an `ax`, and returns the one it drew on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ppkit.display.style import BLACK, BLUE, axes, can_draw, class_names, class_style, literal


def plot_map(
    points: np.ndarray,
    labels: ArrayLike,
    poles: Sequence[tuple[Sequence[str], Sequence[str]]] = (),
    ax: Axes | None = None,
    *,
    title: str = "Held-out documents",
    legend: bool = True,
) -> Axes:
    """The first two axes; with only one, a row for each class. `poles` are from `maps.poles`."""
    ax = axes(ax, (7.6, 4.8))
    classes, codes = np.unique(labels, return_inverse=True)
    jitter = np.arange(len(codes)) * 0.618 % 0.7 - 0.35
    x, y = points[:, 0], points[:, 1] if points.shape[1] > 1 else codes + 1 + jitter
    size = 3.2 if len(codes) > 300 else 5
    marks = [
        ax.plot(x[codes == i], y[codes == i], ls="", ms=size, mew=0, alpha=0.75, **class_style(i))[
            0
        ]
        for i in range(len(classes))
    ]
    captions = [f"axis {i + 1}" for i in range(points.shape[1])] + ["class"]
    for i, (down, up) in enumerate(poles[:2]):
        low, high = (
            ", ".join(literal(term, 12) for term in side[:3] if can_draw(term))
            for side in (down, up)
        )
        captions[i] = f"← {low}    |    {high} →\n{captions[i]}" if low or high else captions[i]
    ax.set(xlabel=captions[0], ylabel=captions[1], title=title)
    if legend:
        place: dict[str, Any] = {
            "loc": "upper left",
            "bbox_to_anchor": (1, 1),
            "ncols": 1 + len(classes) // 26,
        }
        ax.legend(marks[:75], class_names(classes)[:75], markerscale=2, fontsize=8, **place)
    return ax


def plot_convergence(
    history: ArrayLike, optimum: float | None = None, ax: Axes | None = None, **line: Any
) -> Axes:
    ax, values = axes(ax), np.asarray(history)
    ax.plot(np.arange(1, len(values) + 1), values, **line)
    if optimum is not None:
        ax.axhline(optimum, color=BLACK, ls="--", lw=1, label="exact")
    ax.set(xlabel="generation", ylabel="index")
    return ax


def plot_front(
    front: np.ndarray | None,
    exact: np.ndarray | None = None,
    ax: Axes | None = None,
    **line: Any,
) -> Axes:
    """An archive's (f₁, f₂), against the exact front."""
    ax = axes(ax)
    if exact is not None:
        ax.plot(exact[:, 1], exact[:, 0], color=BLACK, ls="--", lw=1, label="exact")
    if front is not None:
        line = {"color": BLUE, "label": "archive"} | line
        ax.plot(front[:, 1], front[:, 0], ".", **line)
    ax.set(xlabel="f₂, within classes (minimise)", ylabel="f₁, between classes (maximise)")
    return ax


def plot_shares(
    shares: np.ndarray, texts: np.ndarray, rows: Sequence[str], columns: Sequence[str], ax: Axes
) -> Axes:
    """A grid of values from 0 to 1, each with its text."""
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    ax.set_xticks(range(len(columns)), columns, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(rows)), rows)
    for (i, j), text in np.ndenumerate(texts if shares.size <= 900 else np.empty((0, 0))):
        if float(text):
            colour = "white" if shares[i, j] > 0.55 else BLACK
            ax.text(j, i, str(text), ha="center", va="center", color=colour, fontsize=8)
    return ax


def plot_confusion(counts: pd.DataFrame, ax: Axes | None = None, title: str = "") -> Axes:
    """Counts, shaded by their share of the true class."""
    side, names = min(4 + 0.3 * len(counts), 14), class_names(counts.index)
    values = counts.to_numpy()
    shares = values / np.maximum(values.sum(axis=1, keepdims=True), 1)
    ax = plot_shares(shares, values.astype(str), names, names, axes(ax, (side + 0.5, side - 0.5)))
    ax.set(xlabel="predicted class", ylabel="true class", title=title)
    return ax
