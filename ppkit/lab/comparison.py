"""`compare_searches`: a race's results as a ranking, tests and plots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from ppkit.experiments.races import Corpora, run_races
from ppkit.experiments.runner import Runner
from ppkit.experiments.scores import holm, interval
from ppkit.lab import races
from ppkit.pursuit.estimator import ProjectionPursuit


@dataclass(repr=False)
class Comparison:
    runs: pd.DataFrame  # for each name, seed and corpus
    curves: pd.DataFrame  # the index and share of each run, as its evaluations mount
    models: dict[str, ProjectionPursuit]  # as they were given, without the controls

    @property
    def measure(self) -> str:
        """The first that all have: the front's hypervolume, the optimum's share, macro-F1."""
        known = (name for name in ("hypervolume", "share") if self.runs[name].notna().all())
        return next(known, "macro_f1")

    @property
    def ranking(self) -> pd.DataFrame:
        """Means and spreads over the seeds and corpora, the best first."""
        groups = self.runs.groupby("name", sort=False)
        table = groups.agg(
            share=("share", "mean"),
            share_sd=("share", "std"),
            macro_f1=("macro_f1", "mean"),
            macro_sd=("macro_f1", "std"),
        )
        table["mean_rank"] = self._blocks(self.measure).rank(axis=1, ascending=False).mean()
        table["evaluations"] = groups["evaluations"].max()
        table = table.join(groups[["hypervolume", "igd"]].mean().dropna(axis=1, how="all"))
        return table.sort_values(self.measure, ascending=False, kind="stable").reset_index()

    @property
    def tests(self) -> pd.DataFrame:
        """For each measure: Friedman's test of all; Wilcoxon's of each pair, corrected by Holm."""
        rows, names = [], list(self.ranking["name"])
        for measure in dict.fromkeys([self.measure, "macro_f1"]):
            values = self._blocks(measure)[names]
            if len(names) > 2 and len(values):
                p = stats.friedmanchisquare(*values.to_numpy().T).pvalue
                rows.append({"measure": measure, "test": "Friedman", "p": p, "p_holm": p})
            pairs = {(a, b): values[a] - values[b] for a, b in combinations(names, 2)}
            ps = np.array([stats.wilcoxon(d).pvalue if d.any() else 1 for d in pairs.values()])
            for (first, second), p, corrected in zip(pairs, ps, holm(ps), strict=True):
                row = {"measure": measure, "test": "Wilcoxon", "first": first, "second": second}
                rows.append(row | interval(pairs[first, second]) | {"p": p, "p_holm": corrected})
        columns = ["measure", "test", "first", "second", "effect", "low", "high", "p", "p_holm"]
        return pd.DataFrame(rows, columns=columns)

    def plot(self, *settings: str, measure: str | None = None, ax: Axes | None = None) -> Axes:
        """Convergence bands; or, against one or two settings, a curve or a heat map."""
        if not settings:
            return races.plot_bands(self.curves, ax)
        given = [model.get_params() for model in self.models.values()]
        grid = pd.DataFrame(given, list(self.models), dtype=object)[list(settings)]
        return races.plot_sweep(self.runs, grid, measure or self.measure, ax)

    def plot_ranks(self, measure: str | None = None, ax: Axes | None = None) -> Axes:
        """A critical-difference diagram of the mean ranks."""
        measure = measure or self.measure
        return races.plot_ranks(self._blocks(measure), measure, ax)

    def _blocks(self, measure: str) -> pd.DataFrame:
        """What the tests pair: a row for each corpus, or with only one, for each seed."""
        block = "corpus" if self.runs["corpus"].nunique() > 1 else "seed"
        return self.runs.groupby([block, "name"])[measure].mean().unstack().dropna()

    def __repr__(self) -> str:
        return f"By mean {self.measure}:\n{self.ranking.round(3).to_string(index=False)}"

    def _repr_html_(self) -> str:
        return f"<p>By mean {self.measure}:</p>{self.ranking.round(3).to_html(index=False)}"


def compare_searches(
    corpus: Corpora,
    searches: Mapping[str, ProjectionPursuit],
    *,
    seeds: int | Sequence[int] = 10,
    evaluations: int | None = None,
    runner: Runner | None = None,
) -> Comparison:
    """Run each search once for each seed. A seed picks one of five folds, and the search's numbers.

    `corpus` may also be a table `(X, y)`, or {name: either}. Each search gets the same number of
    `evaluations`: by default, the smallest of their own budgets.
    Random search joins them, once for each distinct problem.
    """
    runs, curves = run_races(corpus, searches, seeds, evaluations, runner)
    return Comparison(runs, curves, dict(searches))
