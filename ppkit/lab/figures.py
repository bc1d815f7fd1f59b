"""The figures of paper 1's table, and of the claims."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ppkit.experiments.claims import CLAIMS
from ppkit.experiments.table1 import FIGURES
from ppkit.lab.style import (
    BESIDE,
    BLACK,
    BLUE,
    GREEN,
    ORANGE,
    axes,
    can_draw,
    class_style,
    literal,
    mean_and_spread,
)

_VARIANTS = {"printed": ("as printed", ORANGE), "repaired": ("repaired", BLUE)}


def dimension_figure(scores: pd.DataFrame, search: str, source: str = "") -> Figure:
    """Figure 1, 2 or 3 of paper 1: λ, and the two F1 values. Bars are one standard deviation."""
    figure, sizes = Figure((7.2, 3.2), layout="constrained"), FIGURES[search]
    ratio, f1 = figure.subplots(1, 2)
    places = {f"{search}_{size}": place for place, size in enumerate(sizes)}
    scores = scores.assign(ratio=scores["macro_f1"] / scores["micro_f1"])
    for variant, (name, colour) in _VARIANTS.items():
        rows = scores[scores["variant"] == variant]
        x, look = rows["model"].map(places), {"color": colour, "ms": 4.5, "lw": 1, "fmt": "o"}
        hollow = look | {"fmt": "s", "mfc": "white"}
        mean_and_spread(ratio, rows["ratio"].groupby(x), **look)
        mean_and_spread(f1, rows["macro_f1"].groupby(x - 0.07), label=f"{name}, macro", **look)
        mean_and_spread(f1, rows["micro_f1"].groupby(x + 0.07), label=f"{name}, micro", **hollow)
    for ax in (ratio, f1):
        ax.set(xlabel="dimension", xlim=(-0.5, len(sizes) - 0.5))
        ax.set_xticks(range(len(sizes)), sizes)
        ax.grid(axis="y", alpha=0.25)
    ratio.set_ylabel("λ = macro-F1 / micro-F1")
    f1.set(ylabel="F1", ylim=(0, 1))
    figure.legend(*f1.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    number, folds = list(FIGURES).index(search) + 1, scores["fold"].nunique()
    where = f" on {literal(source)}" if source and can_draw(source) else ""
    figure.suptitle(f"Figure {number}. {search}{where}: mean ± s.d. of {folds} folds", fontsize=10)
    return figure


def plot_table1(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    ax, models = axes(ax), list(dict.fromkeys(table["model"]))
    looks = {"published": ("published", BLACK), **_VARIANTS, "ppkit": ("ppkit", GREEN)}
    for number, (variant, (name, colour)) in enumerate(looks.items()):
        rows = table[table["variant"] == variant]
        places = [models.index(model) for model in rows["model"]]
        look = class_style(number, color=colour, ls="", capsize=2, label=name)
        ax.errorbar(rows["macro_f1"], places, xerr=rows["macro_sd"].fillna(0), **look)
    ax.set_yticks(range(len(models)), models)
    ax.set(xlabel="macro-F1, mean ± s.d. over folds", ylabel="model", xlim=(0, 1))
    ax.set_ylim(len(models) - 0.5, -0.5)
    ax.grid(axis="y", alpha=0.25)
    ax.legend(**BESIDE)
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
        places = part["place"] + 0.22 * (number - (rows["corpus"].nunique() - 1) / 2)
        look = class_style(number, ls="", ms=4, lw=1, label=literal(corpus))
        ax.errorbar(part["effect"], places, xerr=part["high"] - part["effect"], **look)
    ax.axvline(0, color=BLACK, lw=0.8)
    ax.set_yticks(range(len(order)), order)
    ax.set_ylim(len(order) - 0.5, -0.5)
    name = {"macro_f1": "macro-F1", "share": "share of the optimum"}.get(measure, measure)
    ax.set_xlabel(f"difference in {name}, 95% interval (right of zero favours the claim)")
    figure.suptitle(f"{claim}. {CLAIMS[claim]}", fontsize=10)
    ax.legend(**BESIDE)
    return figure
