"""Which method suits a corpus?"""

import time
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from ppkit.corpus import Source, load_corpus
from ppkit.corpus.model import listing
from ppkit.models.classifier import TextClassifier
from ppkit.models.methods import METHODS, Methods, ask, estimators
from ppkit.studies.atlas import make_atlas
from ppkit.studies.copies import grouping
from ppkit.studies.dataset import Dataset, Split
from ppkit.studies.findings import Evaluation
from ppkit.studies.reasons import Explained, explain_fold
from ppkit.studies.runner import Runner
from ppkit.studies.scores import f1_scores, summarise

_WORTH_WORKERS = 500  # documents; for fewer, starting workers takes longer than the work
_ON_ONE_PLANE = 20  # classes
_KERNEL_CLASSES, _KERNEL_WORK = 100, 1e9  # the most classes, and classes × training documents²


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
    explain: bool = False,
) -> Evaluation:
    """Cross-validate methods, given as names or as {name: estimator that takes texts}.

    Near copies share a fold, and so do documents with the same value in `groups`: a column's or a
    field's name, or a value for each document. With `train_size`, the folds are random splits.
    `explain` prepares the report's explanations now, which saves fitting their models again.
    """
    models = estimators(list(METHODS) if methods is None else methods, seed)
    (corpus := load_corpus(corpus)).require_classes()
    together, repeats, notes = grouping(corpus, groups, near_copies, folds)
    data, runner = Dataset.of(corpus, together), replace(runner or Runner(), cache=None)
    if runner.jobs is None and len(corpus) < _WORTH_WORKERS:
        runner.jobs = 1
    splits = data.folds(folds, seed) if train_size is None else data.splits(folds, train_size, seed)
    left_out = _unsuited(len(splits[0].train), len(set(data.labels))) if methods is None else {}
    models = {name: model for name, model in models.items() if name not in left_out}
    attempts, failed = _attempt_all(data, models, splits, runner, explain and train_size is None)
    remarks = [f"{name} is left out: {why}" for name, why in (left_out | failed).items()]
    if not attempts:
        raise ValueError("; ".join(["no method could run", *remarks]))
    if rare := [f"{name} ({n})" for name, n in sorted(Counter(data.labels).items()) if n < folds]:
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

    scores: dict[str, Any]
    predictions: pd.DataFrame
    explained: Explained | None


def _attempt_all(
    data: Dataset, models: dict[str, Any], splits: list[Split], runner: Runner, explain: bool
) -> tuple[list[_Attempt], dict[str, Any]]:
    """The attempts of the methods that ran on every split, and why the others did not."""
    data.count_for(*models.values())
    tasks = [(name, model, split, explain) for name, model in models.items() for split in splits]
    names = [name for name, *_ in tasks]
    results = list(zip(names, runner.map(_attempt, data, tasks, tolerant=True), strict=True))
    failed = {name: result for name, result in results if isinstance(result, Exception)}
    return [result for name, result in results if name not in failed], failed


def _attempt(data: Dataset, name: str, model: Any, split: Split, explain: bool) -> _Attempt:
    start, truth = time.perf_counter(), data.labels[split.test]
    answers = ask(model := data.fit(model, split), data.documents.take(split.test))
    names = {"method": name, "fold": split.number}
    scores = f1_scores(truth, answers["label"]) | {"seconds": time.perf_counter() - start}
    predicted = answers.drop(columns="known").rename(columns={"label": "predicted"})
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
