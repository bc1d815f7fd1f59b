"""Figures of searches raced against each other."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from ppkit.experiments import published
from ppkit.lab.plots import plot_shares
from ppkit.lab.style import (
    BESIDE,
    BLACK,
    BLUE,
    GREY,
    axes,
    class_names,
    class_style,
    ink,
    literal,
    mean_and_spread,
)

_BLOCKS = {"corpus": "corpora", "seed": "seeds"}
_MEASURES = {
    "hypervolume": "share of the hypervolume",
    "igd": "IGD",
    "share": "share of the optimum",
    "macro_f1": "held-out macro-F1",
    "index": "index",
}


def plot_bands(curves: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Each search's median over the seeds, and the band that holds the middle 80% of them."""
    ax, runs = axes(ax, (7, 3.8)), curves.groupby("name", sort=False)
    measure = "share" if curves["share"].notna().all() else "index"
    lines = []
    for number, (name, run) in enumerate(runs):
        values = run.pivot_table(measure, "evaluations", ["corpus", "seed"]).ffill().dropna()
        low, middle, high = np.quantile(values, [0.1, 0.5, 0.9], axis=1)
        colour = GREY if str(name).startswith("random") else class_style(number)["color"]
        style = ("-", "--", ":")[number // 8 % 3]
        marker = "o" if len(middle) == 1 else ""
        lines += ax.plot(values.index, middle, color=colour, ls=style, marker=marker)
        ax.fill_between(values.index, low, high, color=colour, alpha=0.2, lw=0)
    ax.set(xscale="log", xlabel="evaluations", ylabel=_MEASURES[measure])
    ax.legend(lines, class_names(curves["name"].unique()), **BESIDE)
    return ax


def plot_ranks(blocks: pd.DataFrame, measure: str, ax: Axes | None = None) -> Axes:
    """Demšar's diagram. A bar joins searches that Nemenyi's test cannot tell apart at 5%."""
    ranks = blocks.rank(axis=1, ascending=measure == "igd").mean().sort_values()
    n, k = blocks.shape
    critical = stats.studentized_range.ppf(0.95, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))
    ax = axes(ax, (6.4, 1.4 + 0.3 * k))
    ax.hlines(range(k), 1, ranks, color=GREY, lw=0.6, ls=":")
    reaches = np.searchsorted(ranks, ranks + critical) - 1
    for number, first in enumerate(np.flatnonzero(np.diff(reaches, prepend=0) > 0)):
        if reaches[first] > first:
            ends, height = ranks.iloc[[first, reaches[first]]], -0.6 - 0.3 * number
            ax.plot(ends, [height] * 2, color=ink(), lw=3)
            ax.vlines(ends, height, [first, reaches[first]], color=GREY, lw=0.6)
    ax.plot(ranks, range(k), "o", color=BLUE)
    ax.set_yticks(range(k), class_names(ranks.index))
    ax.invert_yaxis()
    ax.set(
        xlim=(0.8, k + 0.2),
        xlabel=f"mean rank by {_MEASURES[measure]}, over {n} {_BLOCKS[blocks.index.name]}",
    )
    ax.set_title(f"A bar joins those within the critical difference, {critical:.2f}")
    return ax


def plot_sweep(runs: pd.DataFrame, grid: pd.DataFrame, measure: str, ax: Axes | None) -> Axes:
    """The mean against one setting, or over two. `grid` holds each name's values of them."""
    if len(settings := list(grid)) > 2:
        raise ValueError("a sweep is drawn against one or two settings")
    ax, own = axes(ax), runs[runs["name"].isin(grid.index)]
    keys = [own["name"].map(grid[setting].map(_written)) for setting in settings]
    if len(settings) == 2:
        means = own[measure].groupby(keys, sort=False).mean().unstack(0, sort=False)
        plot_shares(means.to_numpy(), list(means.index), list(means.columns), ax)
        ax.set(xlabel=settings[0], ylabel=settings[1], title=f"Mean {_MEASURES[measure]}")
        return ax
    numbers = pd.to_numeric(keys[0], errors="coerce")
    groups = own[measure].groupby(keys[0] if numbers.hasnans else numbers, sort=not numbers.hasnans)
    mean_and_spread(ax, groups, marker="o", label="mean ± s.d.")
    if (control := runs.drop(own.index))["name"].nunique() == 1:
        ax.axhline(control[measure].mean(), color=GREY, ls="--", label="random search")
    ax.set(xlabel=settings[0], ylabel=_MEASURES[measure])
    ax.legend()
    return ax


def _written(value: object) -> str:
    return literal(str(getattr(value, "__name__", value)))


def plot_sizes(runs: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Held-out macro-F1 against the size of the search space, with the paper's scores."""
    ax, paper = axes(ax, (7.6, 3.8)), published.TABLE1.set_index("model")["macro_f1"]
    for number, (model, part) in enumerate(runs.groupby("model", sort=False)):
        look = class_style(number) | ({} if model in paper else {"color": GREY})
        for space, of_space in part.groupby("space"):
            own = {"label": model} if space == "ridge" else {"mfc": "white"}
            mean_and_spread(ax, of_space.groupby("size")["macro_f1"], **look, **own)
        if model in paper:
            ax.axhline(paper[model], color=look["color"], ls=":", label=f"{model}, published")
    printed = runs[runs["space"] == "box"]
    top = (printed["size"].max(), printed["macro_f1"].max() + 0.03)
    ax.annotate("as\nprinted", top, ha="center", va="bottom", color=BLACK)
    ax.set(xscale="log", xlabel="dimensions of the search space")
    ax.set(ylim=(0, 1), ylabel="held-out macro-F1")
    ax.legend(**BESIDE)
    return ax
