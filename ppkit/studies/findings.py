"""What `evaluate` found, and the questions that can be asked of it."""

import html
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ppkit.corpus import Corpus
from ppkit.corpus.model import listing, without_mathjax
from ppkit.studies.atlas import Atlas, Map
from ppkit.studies.scores import interval, per_class


@dataclass(repr=False)
class Evaluation:
    scores: pd.DataFrame  # for each method and fold
    ranking: pd.DataFrame  # means and spreads, the best method first
    predictions: pd.DataFrame  # each held-out document under each method; `row` is its position
    notes: list[str]
    corpus: Corpus
    near_copies: int  # documents that nearly or wholly repeat an earlier one
    overlap: float  # held-out over training documents
    _make_atlas: Any

    @property
    def best(self) -> str:
        return self.ranking["method"].iloc[0]

    @cached_property
    def atlas(self) -> Atlas:
        """The maps and explanations, which are computed when they are first asked for."""
        return self._make_atlas()

    @property
    def map(self) -> Map:
        return self.atlas.maps[0]

    @property
    def terms(self) -> pd.DataFrame:
        """The words that mark each class, and those at the ends of the first map's axes."""
        rows = [("class", name, words) for name, words in self.atlas.class_words.items()]
        for axis, (low, high) in enumerate(self.map.poles, 1):
            rows.append(("direction", f"axis {axis} low", low))
            rows.append(("direction", f"axis {axis} high", high))
        table = pd.DataFrame(rows, columns=["kind", "name", "terms"])
        return table.assign(terms=table["terms"].str.join(" "))

    def lead(self) -> dict[str, Any]:
        """The best method's lead over the next, paired by fold, with its 95% interval."""
        if len(self.ranking) < 2:
            return {}
        first, second = self.ranking["method"][:2]
        scores = self.scores.pivot(index="fold", columns="method", values="macro_f1")
        gains = scores[first] - scores[second]
        return {"first": first, "second": second} | interval(gains, self.overlap)

    def coverage(self, method: str | None = None) -> pd.DataFrame:
        """Accuracy when only the surest share of the documents gets a label."""
        part = self._of(method)
        measure = "probability" if part["probability"].notna().any() else "score"
        part = part.sort_values(measure, ascending=False, kind="stable")
        counts = np.unique(np.ceil(np.arange(1, 21) / 20 * len(part)).astype(int))
        right = (part["label"] == part["predicted"]).cumsum().to_numpy()[counts - 1]
        least = part[measure].to_numpy()[counts - 1]
        return pd.DataFrame(
            {"share": counts / len(part), "accuracy": right / counts, f"least_{measure}": least}
        )

    def per_class(self) -> pd.DataFrame:
        classes = np.unique(self.predictions["label"])
        tables = {
            method: per_class(part["label"], part["predicted"], classes)
            for method, part in self.predictions.groupby("method", sort=False)
        }
        return pd.concat(tables, names=["method"]).reset_index("method").reset_index(drop=True)

    def confusion(self, method: str | None = None) -> pd.DataFrame:
        """Counts, with a row for each true class; by default for the best method."""
        part = self._of(method)
        predicted = part["predicted"].replace("", "(no label)")
        classes = np.union1d(part["label"], predicted)
        counts = part.groupby(["label", predicted]).size().unstack(fill_value=0)
        return counts.reindex(index=classes, columns=classes, fill_value=0)

    def mistakes(self, method: str | None = None) -> pd.DataFrame:
        """The most confident first. They often show a wrong label."""
        part = self._of(method)
        wrong = part[part["label"] != part["predicted"]].sort_values("score", ascending=False)
        return wrong.drop_duplicates("row").drop(columns=["method", "fold"]).reset_index(drop=True)

    def remarks(self) -> list[str]:
        """The lead in words, then the notes."""
        if not (lead := self.lead()):
            return self.notes
        verdict = "a clear lead" if lead["low"] > 0 else "no clear difference"
        sentence = "{first} leads {second} by {effect:.3f} (95% interval {low:.3f} to {high:.3f})"
        return [f"{sentence.format(**lead)}: {verdict}", *self.notes]

    def __repr__(self) -> str:
        return "\n".join([self.ranking.round(3).to_string(index=False), *self.remarks()])

    def _repr_html_(self) -> str:
        remarks = "".join(f"<p>{html.escape(remark)}</p>" for remark in self.remarks())
        return without_mathjax(self.ranking.round(3).to_html(index=False) + remarks)

    def _of(self, method: str | None) -> pd.DataFrame:
        if method and method not in set(self.ranking["method"]):
            raise ValueError(f"no method {method!r}; there are {listing(self.ranking['method'])}")
        return self.predictions[self.predictions["method"] == (method or self.best)]
