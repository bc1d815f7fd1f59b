"""The figures of the papers' studies."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ppkit.display.plots import plot_shares
from ppkit.display.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    axes,
    can_draw,
    class_names,
    class_style,
    literal,
)
from ppkit.studies.claims import CLAIMS
from ppkit.studies.swarms import FIGURES

_VARIANTS = {"printed": ("as printed", ORANGE), "repaired": ("repaired", BLUE)}


def dimension_figure(scores: pd.DataFrame, search: str, source: str = "") -> Figure:
    """Figure 1, 2 or 3 of paper 1: λ, and the two F1 values. Bars are one standard deviation."""
    figure, sizes = Figure((7.2, 3.2), layout="constrained"), FIGURES[search]
    ratio, f1 = figure.subplots(1, 2)
    scores = scores.assign(ratio=scores["macro_f1"] / scores["micro_f1"])
    series = [
        (ratio, "ratio", "", "o", 0),
        (f1, "macro_f1", ", macro", "o", -0.07),
        (f1, "micro_f1", ", micro", "s", 0.07),
    ]
    for variant, (name, colour) in _VARIANTS.items():
        groups = scores[scores["variant"] == variant].groupby("model")
        for ax, column, suffix, marker, shift in series:
            values = groups[column].agg(["mean", "std"]).reindex([f"{search}_{k}" for k in sizes])
            ax.errorbar(
                np.arange(len(sizes)) + shift,
                values["mean"],
                values["std"].fillna(0),
                fmt=marker,
                color=colour,
                mfc="white" if marker == "s" else colour,
                ms=4.5,
                capsize=2.5,
                lw=1,
                label=name + suffix,
            )
    for ax in (ratio, f1):
        ax.set(xlabel="dimension", xlim=(-0.5, len(sizes) - 0.5))
        ax.set_xticks(range(len(sizes)), sizes)
        ax.grid(axis="y", alpha=0.25)
    ratio.set_ylabel("λ = macro-F1 / micro-F1")
    f1.set(ylabel="F1", ylim=(0, 1))
    figure.legend(*f1.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    number, folds = list(FIGURES).index(search) + 1, scores["fold"].nunique()
    where = f" on {source}" if source else ""
    figure.suptitle(f"Figure {number}. {search}{where}: mean ± s.d. of {folds} folds", fontsize=10)
    return figure


def plot_table1(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    ax, models = axes(ax), list(dict.fromkeys(table["model"]))
    looks = {"published": ("published", BLACK), **_VARIANTS, "ppkit": ("ppkit", GREEN)}
    for number, (variant, (name, colour)) in enumerate(looks.items()):
        rows = table[table["variant"] == variant]
        places = [models.index(model) for model in rows["model"]]
        look: dict[str, Any] = class_style(number) | {
            "color": colour,
            "ls": "",
            "capsize": 2,
            "label": name,
        }
        ax.errorbar(rows["macro_f1"], places, xerr=rows["macro_sd"].fillna(0), **look)
    ax.set_yticks(range(len(models)), models)
    ax.set(xlabel="macro-F1, mean ± s.d. over folds", ylabel="model", xlim=(0, 1))
    ax.set_ylim(len(models) - 0.5, -0.5)
    ax.grid(axis="y", alpha=0.25)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def _drawn_names(svms: pd.DataFrame) -> dict[str, str]:
    classes = sorted(svms["left"].iloc[0] + svms["right"].iloc[0])
    return dict(zip(classes, class_names(classes), strict=True))


def plot_weights(svms: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The kernel weights of one model's SVMs, given as `describe_svms` has them."""
    weights, names = pd.DataFrame(list(svms["weights"])), _drawn_names(svms)
    against_rest = (
        all(len(side) == 1 for side in svms["right"]) and svms["documents"].nunique() == 1
    )
    rows = (
        [names[side[0]] for side in svms["right"]] if against_rest else list(map(str, svms["svm"]))
    )
    texts, kernels = (
        np.char.mod("%.2f", weights.to_numpy()),
        [literal(name) if can_draw(name) else "?" for name in weights],
    )
    ax = plot_shares(
        weights.to_numpy(), texts, rows, kernels, axes(ax, (6.4, 1.8 + 0.3 * len(rows)))
    )
    side = "class against the rest" if against_rest else "SVM of the tree"
    ax.set(xlabel="kernel", ylabel=side, title="Learnt weights θ")
    return ax


def plot_descent(svms: pd.DataFrame, ax: Axes | None = None) -> Axes:
    ax = axes(ax)
    for i, bounds in enumerate(svms["bounds"]):
        ax.plot(bounds, ms=4, label=f"SVM {i + 1}", **class_style(i))
    ax.set(
        xlabel="step", ylabel="bound R²‖w‖²", title="Descent from uniform weights", ylim=(0, None)
    )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + len(svms) // 18)
    return ax


def plot_tree(svms: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The decision tree, from its root on the left to a class at each leaf."""
    names = _drawn_names(svms)
    ax = axes(ax, (7, 1.2 + 0.45 * len(names)))
    nodes = {frozenset(svm.left + svm.right): svm for svm in svms.itertuples()}
    leaves: list[int] = []

    def place(members: list[str], depth: int) -> float:
        if len(members) == 1:
            ax.text(depth - 0.25, len(leaves), names[members[0]], va="center")
            leaves.append(depth)
            return len(leaves) - 1
        svm: Any = nodes[frozenset(members)]
        top, bottom = place(svm.left, depth + 1), place(svm.right, depth + 1)
        ax.plot(depth + np.array([0.7, 0, 0, 0.7]), [top, top, bottom, bottom], color=GREY)
        box = {"boxstyle": "round", "fc": "white", "ec": BLUE}
        caption = f"SVM {svm.svm}\nn = {svm.documents:,}"
        ax.text(depth, (top + bottom) / 2, caption, ha="center", va="center", bbox=box, fontsize=7)
        ax.plot([depth - 0.3 * (depth > 0), depth], [(top + bottom) / 2] * 2, color=GREY)
        return (top + bottom) / 2

    place(list(names), 0)
    ax.set(
        xlim=(-0.5, 1.35 * max(leaves) + 0.3), ylim=(len(leaves) - 0.5, -0.5), title="Decision tree"
    )
    ax.set_axis_off()
    return ax


def claim_figure(claims: pd.DataFrame, claim: int, measure: str = "macro_f1") -> Figure:
    """One claim's effects with their intervals, a marker for each corpus."""
    rows = claims[(claims["claim"] == claim) & (claims["measure"] == measure)]
    names = rows["comparison"] + (" (" + rows["space"] + ")").replace(" (none)", "")
    order, corpora = list(dict.fromkeys(names)), list(dict.fromkeys(claims["corpus"]))
    figure = Figure((7.6, 1.3 + 0.3 * len(order)), layout="constrained")
    ax = figure.subplots()
    for corpus, part in rows.assign(place=names.map(order.index)).groupby("corpus", sort=False):
        number = corpora.index(corpus)
        ax.errorbar(
            part["effect"],
            part["place"] + 0.22 * (number - (rows["corpus"].nunique() - 1) / 2),
            xerr=part["high"] - part["effect"],
            ls="",
            ms=4,
            lw=1,
            label=literal(corpus),
            **class_style(number),
        )
    ax.axvline(0, color=BLACK, lw=0.8)
    ax.set_yticks(range(len(order)), order)
    ax.set_ylim(len(order) - 0.5, -0.5)
    name = {"macro_f1": "macro-F1", "share": "share of the optimum"}.get(measure, measure)
    ax.set_xlabel(f"difference in {name}, 95% interval (right of zero favours the claim)")
    figure.suptitle(f"{claim}. {CLAIMS[claim]}", fontsize=10)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure
