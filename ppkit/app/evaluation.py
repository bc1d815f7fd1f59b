"""Which method suits a corpus? `evaluate`, and the questions that its result can answer."""

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from ppkit.app.atlas import Atlas, Explained, Map, explain_fold, make_atlas
from ppkit.app.classifier import TextClassifier
from ppkit.app.copies import grouping
from ppkit.app.methods import METHODS, Methods, ask, estimators, for_several
from ppkit.corpus import Corpus, Source, load_corpus
from ppkit.corpus.corpus import listing, without_mathjax
from ppkit.experiments.dataset import Dataset, Split
from ppkit.experiments.runner import Runner
from ppkit.experiments.scores import interval, per_class, summarise
from ppkit.experiments.trial import trial

_WORTH_WORKERS = 500  # documents; for fewer, starting workers takes longer than the work
_NEED_ONE_LABEL = (
    "the maps, the report, the confusion table and the coverage are left out: they need one label "
    "for each document"
)
_ON_ONE_PLANE = 20  # classes
_KERNEL_CLASSES, _KERNEL_WORK = 100, 1e9  # the most classes, and classes × training documents²


@dataclass(repr=False)
class Evaluation:
    scores: pd.DataFrame  # for each method and fold
    ranking: pd.DataFrame  # means and spreads, the best method first
    predictions: pd.DataFrame  # each held-out document under each method; `row` is its position
    notes: list[str]
    corpus: Corpus
    near_copies: int  # documents that nearly or wholly repeat an earlier one
    overlap: float  # held-out over training documents
    _make_atlas: Callable[[], Atlas]

    @property
    def best(self) -> str:
        return self.ranking["method"].iloc[0]

    @cached_property
    def atlas(self) -> Atlas:
        """The maps and explanations, which are computed when they are first asked for."""
        self._require_one_label()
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

    def lead(self) -> dict:
        """The best method's lead over the next, paired by fold, with its 95% interval."""
        if len(self.ranking) < 2:
            return {}
        first, second = self.ranking["method"][:2]
        scores = self.scores.pivot(index="fold", columns="method", values="macro_f1")
        gains = scores[first] - scores[second]
        return {"first": first, "second": second} | interval(gains, self.overlap)

    def coverage(self, method: str | None = None) -> pd.DataFrame:
        """Accuracy when only the surest share of the documents gets a label."""
        self._require_one_label()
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
        classes = np.array(sorted(self.corpus.class_sizes()))
        tables = {
            method: per_class(part["label"], part["predicted"], classes)
            for method, part in self.predictions.groupby("method", sort=False)
        }
        return pd.concat(tables, names=["method"]).reset_index("method").reset_index(drop=True)

    def confusion(self, method: str | None = None) -> pd.DataFrame:
        """Counts, with a row for each true class; by default for the best method."""
        self._require_one_label()
        part = self._of(method)
        classes = np.union1d(part["label"], part["predicted"])
        counts = part.groupby(["label", "predicted"]).size().unstack(fill_value=0)
        return counts.reindex(index=classes, columns=classes, fill_value=0)

    def mistakes(self, method: str | None = None) -> pd.DataFrame:
        """The most confident first. They often show a wrong label."""
        part = self._of(method)
        wrong = part[part["label"] != part["predicted"]]
        if "score" in wrong:
            wrong = wrong.sort_values("score", ascending=False)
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

    def _require_one_label(self) -> None:
        if self.corpus.several:
            raise ValueError(_NEED_ONE_LABEL)

    def _of(self, method: str | None) -> pd.DataFrame:
        if method and method not in set(self.ranking["method"]):
            raise ValueError(f"no method {method!r}; there are {listing(self.ranking['method'])}")
        return self.predictions[self.predictions["method"] == (method or self.best)]


def evaluate(
    corpus: Source,
    methods: Methods | None = None,
    *,
    groups: str | Sequence | None = None,
    near_copies: bool = True,
    folds: int = 5,
    train_size: int | None = None,
    seed: int = 0,
    runner: Runner | None = None,
    explain: bool = False,
) -> Evaluation:
    """Cross-validate methods, given as names or as {name: estimator that takes texts}.

    Near copies share a fold, and so do documents with the same value in `groups`: a column's or a
    field's name, or a value for each document. With `train_size`, the folds are random splits.
    `explain` prepares the report's explanations now, which saves fitting their models again.
    """
    models = estimators(list(METHODS) if methods is None else methods, seed)
    corpus = load_corpus(corpus)
    corpus.require_classes()
    together, repeats, notes = grouping(corpus, groups, near_copies, folds)
    data, runner = Dataset.of(corpus, together), replace(runner or Runner(), cache=None)
    if runner.jobs is None and len(corpus) < _WORTH_WORKERS:
        runner.jobs = 1
    splits = data.folds(folds, seed) if train_size is None else data.splits(folds, train_size, seed)
    sizes = corpus.class_sizes()
    left_out = _unsuited(len(splits[0].train), len(sizes)) if methods is None else {}
    if corpus.several:
        models, left_out = for_several(models, list(METHODS) if methods is None else methods)
    models = {name: model for name, model in models.items() if name not in left_out}
    explain = explain and train_size is None and not corpus.several
    attempts, failed = _attempt_all(data, models, splits, runner, explain)
    remarks = [f"{name} is left out: {why}" for name, why in (left_out | failed).items()]
    if not attempts:
        raise ValueError("; ".join(["no method could run", *remarks]))
    if corpus.several:
        remarks.append(_NEED_ONE_LABEL)
    if rare := [f"{name} ({n})" for name, n in sorted(sizes.items()) if n < folds]:
        remarks.append(
            f"classes with fewer documents than the {folds} folds: {listing(rare)}; "
            "each counts only in the folds where it occurs or is predicted"
        )

    scores = pd.DataFrame(attempt.scores for attempt in attempts)
    ranking = summarise(scores, ["method"])
    ranking = ranking.sort_values("macro_f1", ascending=False, kind="stable", ignore_index=True)
    predictions = pd.concat([attempt.predictions for attempt in attempts], ignore_index=True)
    documents = pd.DataFrame({"id": corpus.ids, "text": corpus.texts}, dtype=object)
    predictions = predictions.join(documents, on="row")  # each text is held once
    predictions.insert(3, "id", predictions.pop("id"))

    explainer = next((m for m in ranking["method"] if isinstance(models[m], TextClassifier)), "")
    classifier = models.get(explainer) or TextClassifier(random_state=seed)
    explained = [a.explained for a in attempts if a.explained and a.scores["method"] == explainer]
    atlas = partial(make_atlas, data, max(folds, 2), seed, runner, classifier, explained)
    overlap, notes = len(splits[0].test) / len(splits[0].train), remarks + notes
    return Evaluation(scores, ranking, predictions, notes, corpus, repeats, overlap, atlas)


class _Attempt(NamedTuple):
    """One method on one split."""

    scores: dict
    predictions: pd.DataFrame
    explained: Explained | None


def _attempt_all(
    data: Dataset,
    models: dict[str, BaseEstimator],
    splits: list[Split],
    runner: Runner,
    explain: bool,
) -> tuple[list[_Attempt], dict]:
    """The attempts of the methods that ran on every split, and why the others did not."""
    data.count_for(*models.values())
    tasks = [(name, model, split, explain) for name, model in models.items() for split in splits]
    names = [name for name, *_ in tasks]
    results = list(zip(names, runner.run(_attempt, data, tasks, tolerant=True), strict=True))
    failed = {name: result for name, result in results if isinstance(result, Exception)}
    return [result for name, result in results if name not in failed], failed


def _attempt(
    data: Dataset, name: str, model: BaseEstimator, split: Split, explain: bool
) -> _Attempt:
    model, truth = clone(model), data.labels[split.test]
    answers, scores = trial(model, data.texts(split), ask)
    names = {"method": name, "fold": split.number}
    predicted = answers.drop(columns=["known", "unfamiliar"]).rename(columns={"label": "predicted"})
    predictions = pd.DataFrame(names | {"row": split.test, "label": truth}).join(predicted)
    explains = explain and isinstance(model, TextClassifier)
    explained = explain_fold(data, split, model, answers) if explains else None
    return _Attempt(names | scores, predictions, explained)


def _unsuited(documents: int, classes: int) -> dict[str, str]:
    """The default methods that would be slow or poor here. Naming one runs it all the same."""
    reasons = {}
    if classes > _ON_ONE_PLANE:
        reasons["pursuit"] = f"one plane cannot hold {classes} classes"
    if classes > _KERNEL_CLASSES or classes * documents**2 > _KERNEL_WORK:
        why = f"kernel matrices are too slow for {documents:,} documents in {classes} classes"
        reasons |= dict.fromkeys(["gmkl", "gmkl-uniform", "gmkl-fields"], why)
    return reasons
