"""Plots of maps, searches and predictions. Each takes an `ax`, and returns the one it drew on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ppkit.lab.style import (
    BESIDE,
    BLACK,
    BLUE,
    axes,
    can_draw,
    class_names,
    class_style,
    draw_arrows,
    ink,
    literal,
)

_LEGEND, _CONFUSED = 24, 30  # the most classes that a legend and a confusion matrix name


def plot_map(
    points: np.ndarray,
    labels: ArrayLike | None = None,
    poles: Sequence[tuple[Sequence[str], Sequence[str]]] = (),
    ax: Axes | None = None,
    *,
    title: str = "",
    legend: bool = True,
) -> Axes:
    """The first two axes; with only one, a row for each class. `poles` are words for their ends."""
    ax, points = axes(ax, (7.6, 4.8)), np.asarray(points)
    classes, codes = np.unique([0] * len(points) if labels is None else labels, return_inverse=True)
    x, y = in_a_plane(points, codes).T
    marks, size = [], 3.2 if len(codes) > 300 else 5
    for code in range(len(classes)):
        look = class_style(code, ls="", ms=size, mew=0, alpha=0.75)
        marks += ax.plot(x[codes == code], y[codes == code], **look)
    ax.set(xlabel="axis 1", ylabel="axis 2" if points.shape[1] > 1 else "class", title=title)
    if len(poles):
        _name_the_ends(ax, poles)
    if points.shape[1] > 1 and (arrows := getattr(poles, "arrows", {})):
        tips = np.array(list(arrows.values()))[:, :2] * 1.7 * np.std([x, y], axis=1)
        draw_arrows(ax, list(arrows), tips, np.mean([x, y], axis=1))
    if legend and labels is not None:
        names = class_names(classes)[:_LEGEND]
        more = f"{_LEGEND} of {len(classes)} classes" if len(classes) > _LEGEND else None
        ax.legend(marks[:_LEGEND], names, markerscale=2, fontsize=8, title=more, **BESIDE)
    return ax


def in_a_plane(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The first two axes; with only one, the second gives each class a row."""
    jitter = np.arange(len(points)) * 0.618 % 0.7 - 0.35
    return np.c_[points, np.unique(labels, return_inverse=True)[1] + 1 + jitter][:, :2]


def _name_the_ends(ax: Axes, poles: Sequence[tuple[Sequence[str], Sequence[str]]]) -> None:
    """Each end is a text of its own. In one line, a right-to-left script would swap the two."""
    ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
    for axis, ends in enumerate(poles[:2]):
        for end, words in enumerate(ends):
            shown = [literal(word, 12) for word in words[:3] if can_draw(word)][: 3 - axis]
            text = ("\u200e← {}", "\u200e{}\u200e →")[end].format(", ".join(shown))
            x, y = (end, -0.015) if axis == 0 else (-0.015, end)
            label = ax.text(x, y, text, transform=ax.transAxes, rotation_mode="anchor")
            label.set(rotation=90 * axis, ha=("left", "right")[end], va=("top", "bottom")[axis])


def plot_maps(maps: Sequence) -> Figure:
    """A tree's first map, and that of each group on it."""
    below = [m for m in maps if sorted(sum(m.groups, [])) in maps[0].groups]
    rows, columns = 1 + len(below) // 2, 2 if below else 1
    figure = Figure((7 * columns, 4.2 * rows), layout="constrained")
    every = sorted(sum(maps[0].groups, []))
    drawn = dict(zip(every, class_names(every), strict=True))
    for number, shown in enumerate([maps[0], *below]):
        ax = figure.add_subplot(rows, columns, number + 1)
        branch = {name: i for i, group in enumerate(shown.groups) for name in group}
        title = "All documents, each held out"
        if number:
            title = "Within " + " ".join(_first_of([drawn[name] for name in sorted(branch)], 1))
        branches = [branch[label] for label in shown.labels]
        plot_map(shown.points, branches, shown.poles, ax, title=title, legend=False)
        names = ["\n".join(_first_of([drawn[name] for name in group], 3)) for group in shown.groups]
        ax.legend(ax.lines, names, markerscale=2, labelspacing=1.2, **BESIDE)
    return figure


def _first_of(names: list[str], most: int) -> list[str]:
    return [*names[:most], f"and {len(names) - most} more"] if len(names) > most else names


def plot_convergence(
    history: ArrayLike, optimum: float | None = None, ax: Axes | None = None, **line: Any
) -> Axes:
    ax, values = axes(ax), np.asarray(history)
    ax.plot(np.arange(1, len(values) + 1), values, **line)
    if optimum is not None:
        ax.axhline(optimum, color=ink(), ls="--", lw=1, label="optimum")
    ax.set(xlabel="generation", ylabel="index")
    return ax


def plot_front(
    front: np.ndarray | None, exact: np.ndarray | None = None, ax: Axes | None = None, **line: Any
) -> Axes:
    """An archive's (f₁, f₂), against the exact front."""
    ax = axes(ax)
    if exact is not None:
        ax.plot(exact[:, 1], exact[:, 0], color=ink(), ls="--", lw=1, label="exact")
    if front is not None:
        line = {"color": BLUE, "label": "archive"} | line
        ax.plot(front[:, 1], front[:, 0], ".", **line)
    ax.set(xlabel="f₂, within classes (minimise)", ylabel="f₁, between classes (maximise)")
    return ax


def plot_shares(
    shares: np.ndarray, rows: list, columns: list, ax: Axes, counts: np.ndarray | None = None
) -> None:
    """A grid of values from 0 to 1, each with its number, or with its count."""
    texts = np.char.mod("%.2f", shares) if counts is None else counts.astype(str)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    ax.set_xticks(range(len(columns)), columns, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(rows)), rows)
    for (i, j), text in np.ndenumerate(texts if shares.size <= 900 else np.empty((0, 0))):
        if float(text):
            colour = "white" if shares[i, j] > 0.55 else BLACK
            ax.text(j, i, str(text), ha="center", va="center", color=colour, fontsize=8)


def plot_confusion(counts: pd.DataFrame, ax: Axes | None = None, title: str = "") -> Axes:
    """Counts, shaded by their share of the true class. Of many classes, the most confused."""
    values, names = counts.to_numpy(), class_names(counts.index)
    shares = values / np.maximum(values.sum(axis=1, keepdims=True), 1)
    if len(names) > _CONFUSED:
        mistakes = values.sum(axis=0) + values.sum(axis=1) - 2 * values.diagonal()
        kept = np.sort(np.argsort(-mistakes, kind="stable")[:_CONFUSED])
        title = f"{title}: the {_CONFUSED} most confused of {len(names)} classes"
        values, shares = values[np.ix_(kept, kept)], shares[np.ix_(kept, kept)]
        names = [names[i] for i in kept]
    side = 4 + 0.3 * len(names)
    ax = axes(ax, (side + 0.5, side - 0.5))
    plot_shares(shares, names, names, ax, values)
    ax.set(xlabel="predicted class", ylabel="true class", title=title)
    return ax
