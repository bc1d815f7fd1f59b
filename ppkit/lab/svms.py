"""Plots of a GMKL model's binary SVMs, given as `describe_svms` has them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ppkit.base import check_choice
from ppkit.lab.plots import plot_shares
from ppkit.lab.style import (
    BESIDE,
    BLUE,
    GREY,
    axes,
    can_draw,
    class_names,
    class_style,
    literal,
)


def _drawn_names(svms: pd.DataFrame) -> dict[str, str]:
    classes = sorted(svms["left"].iloc[0] + svms["right"].iloc[0])
    return dict(zip(classes, class_names(classes), strict=True))


def plot_weights(svms: pd.DataFrame, ax: Axes | None = None, of: str = "shares") -> Axes:
    """Each kernel's share of the decision, under each block's total; or with of="weights", θ."""
    check_choice("of", of, ("shares", "weights"))
    values, totals = pd.DataFrame(list(svms[of])), pd.DataFrame(list(svms["block_shares"]))
    if of == "shares" and 1 < totals.shape[1] < values.shape[1]:
        values = pd.concat([totals.add_suffix(", in all"), values], axis=1)
    against_rest = (svms["right"].map(len) == 1).all() and svms["documents"].nunique() == 1
    columns = (
        svms["right"].str[0].map(_drawn_names(svms)) if against_rest else svms["svm"].astype(str)
    )
    kernels = [literal(str(name)) if can_draw(str(name)) else "?" for name in values]
    ax = axes(ax, (min(3.5 + 0.5 * len(columns), 14), 1.7 + 0.2 * len(kernels)))
    plot_shares(values.to_numpy().T, kernels, list(columns), ax)
    if len(kernels) > len(svms[of].iloc[0]):
        ax.axhline(totals.shape[1] - 0.5, color=GREY)
    title = "Share of the decision" if of == "shares" else "Learnt weights θ"
    ax.set(xlabel="class against the rest" if against_rest else "SVM of the tree", title=title)
    return ax


def plot_descent(svms: pd.DataFrame, ax: Axes | None = None) -> Axes:
    ax = axes(ax)
    for i, bounds in enumerate(svms["bounds"]):
        ax.plot(bounds, ms=4, label=f"SVM {i + 1}", **class_style(i))
    ax.set(
        xlabel="step", ylabel="criterion (by default, R²‖w‖²)", title="Descent from uniform weights"
    )
    ax.set_ylim(bottom=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(ncols=1 + len(svms) // 18, **BESIDE)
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
        svm = nodes[frozenset(members)]
        top, bottom = place(svm.left, depth + 1), place(svm.right, depth + 1)
        ax.plot(depth + np.array([0.7, 0, 0, 0.7]), [top, top, bottom, bottom], color=GREY)
        box = {"boxstyle": "round", "fc": "white", "ec": BLUE}
        caption = f"SVM {svm.svm}\nn = {svm.documents:,}"
        ax.text(depth, (top + bottom) / 2, caption, ha="center", va="center", bbox=box, fontsize=7)
        ax.plot([depth - 0.3 * (depth > 0), depth], [(top + bottom) / 2] * 2, color=GREY)
        return (top + bottom) / 2

    place(list(names), 0)
    ax.set(xlim=(-0.5, 1.35 * max(leaves) + 0.3), ylim=(len(leaves) - 0.5, -0.5))
    ax.set_title("Decision tree")
    ax.set_axis_off()
    return ax
