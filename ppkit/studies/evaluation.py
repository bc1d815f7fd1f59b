"""Which method suits a corpus?"""

import html
import time
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ppkit.corpus import Corpus, Source, load_corpus
from ppkit.corpus.model import listing
from ppkit.models.classifier import TextClassifier
from ppkit.models.methods import METHODS, Methods, ask, estimators
from ppkit.studies.atlas import Atlas, Map, make_atlas
from ppkit.studies.copies import grouping
from ppkit.studies.dataset import Dataset, Split
from ppkit.studies.runner import Runner
from ppkit.studies.scores import f1_scores, interval, per_class, summarise

_WORTH_WORKERS = 500  # documents; for fewer, starting workers takes longer than the work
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
            rows += [
                ("direction", f"axis {axis} low", low),
                ("direction", f"axis {axis} high", high),
            ]
        table = pd.DataFrame(rows, columns=["kind", "name", "terms"])
        return table.assign(terms=table["terms"].str.join(" "))

    def lead(self) -> dict[str, Any]:
        """The best method's lead over the next, paired by fold, with its 95% interval."""
        if len(self.ranking) < 2:
            return {}
        first, second = self.ranking["method"][:2]
        scores = self.scores.pivot(index="fold", columns="method", values="macro_f1")
        return {"first": first, "second": second} | interval(
            scores[first] - scores[second], self.overlap
        )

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
        page = self.ranking.round(3).to_html(index=False) + remarks
        return f'<div class="tex2jax_ignore mathjax_ignore">{page}</div>'

    def _of(self, method: str | None) -> pd.DataFrame:
        if method and method not in set(self.ranking["method"]):
            raise ValueError(f"no method {method!r}; there are {listing(self.ranking['method'])}")
        return self.predictions[self.predictions["method"] == (method or self.best)]


def evaluate(
    corpus: Source,
    methods: Methods | None = None,
    *,
    groups: Any = None,
    near_copies: bool = True,
    folds: int = 5,
    train_size: int | None = None,
    seed: int = 0,
    runner: Runner | None = None,
) -> Evaluation:
    """Cross-validate methods, given as names or as {name: estimator that takes texts}.

    Near copies share a fold, and so do documents with the same value in `groups`: a column's or a
    field's name, or a value for each document. With `train_size`, the folds are random splits.
    """
    models = estimators(list(METHODS) if methods is None else methods, seed)
    (corpus := load_corpus(corpus)).require_classes()
    together, repeats, notes = grouping(corpus, groups, near_copies, folds)
    data, runner = Dataset.of(corpus, together), runner or Runner()
    if runner.jobs is None and len(corpus) < _WORTH_WORKERS:
        runner = replace(runner, jobs=1)
    splits = data.folds(folds, seed) if train_size is None else data.splits(folds, train_size, seed)
    reasons = _unsuited(len(splits[0].train), len(set(data.labels))) if methods is None else {}
    data.count_for(*(model for name, model in models.items() if name not in reasons))
    tasks = [
        (name, models[name], split) for name in models if name not in reasons for split in splits
    ]
    results = runner.map(_attempt, data, tasks, tolerant=True)
    for (name, *_), result in zip(tasks, results, strict=True):
        if isinstance(result, Exception):
            reasons[name] = (
                "it ran out of memory" if isinstance(result, MemoryError) else str(result)
            )
    left_out = [f"{name} is left out: {why}" for name, why in reasons.items()]
    if len(reasons) == len(models):
        raise ValueError("; ".join(["no method could run", *left_out]))
    if rare := [f"{name} ({n})" for name, n in sorted(Counter(data.labels).items()) if n < folds]:
        left_out.append(
            f"classes with fewer documents than the {folds} folds: {listing(rare)}; "
            "each counts only in the folds where it occurs or is predicted"
        )

    kept = [result for task, result in zip(tasks, results, strict=True) if task[0] not in reasons]
    scores = pd.DataFrame(row for row, _ in kept)
    predictions = pd.concat([answers for _, answers in kept], ignore_index=True)
    documents = pd.DataFrame({"id": corpus.ids, "text": corpus.texts}, dtype=object).iloc[
        predictions["row"]
    ]
    predictions.insert(3, "id", documents["id"].to_numpy())
    predictions["text"] = documents["text"].reset_index(drop=True)  # each text is held once
    ranking = summarise(scores, ["method"])
    ranking = ranking.sort_values("macro_f1", ascending=False, kind="stable", ignore_index=True)
    explainers = [*(models[name] for name in ranking["method"]), TextClassifier(random_state=seed)]
    explainer = next(model for model in explainers if isinstance(model, TextClassifier))
    atlas = partial(make_atlas, data, max(folds, 2), seed, explainer, runner)
    overlap = len(splits[0].test) / len(splits[0].train)
    return Evaluation(
        scores, ranking, predictions, left_out + notes, corpus, repeats, overlap, atlas
    )


def _attempt(data: Dataset, name: str, model: Any, split: Split) -> tuple[dict, pd.DataFrame]:
    start, truth = time.perf_counter(), data.labels[split.test]
    answers = ask(data.fit(model, split), data.documents.take(split.test)).drop(columns="known")
    names = {"method": name, "fold": split.number}
    scores = f1_scores(truth, answers["label"]) | {"seconds": time.perf_counter() - start}
    documents = pd.DataFrame(names | {"row": split.test, "label": truth})
    return names | scores, documents.join(answers.rename(columns={"label": "predicted"}))


def _unsuited(documents: int, classes: int) -> dict[str, str]:
    """The default methods that would be slow or poor here. Naming one runs it all the same."""
    reasons = {}
    if classes > _ON_ONE_PLANE:
        reasons["pursuit"] = f"one plane cannot hold {classes} classes"
    if classes > _KERNEL_CLASSES or classes * documents**2 > _KERNEL_WORK:
        why = f"kernel matrices are too slow for {documents:,} documents in {classes} classes"
        reasons |= dict.fromkeys(["gmkl", "gmkl-uniform", "gmkl-fields"], why)
    return reasons
