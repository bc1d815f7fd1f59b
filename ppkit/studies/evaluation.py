"""Which method suits a corpus?"""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ppkit.corpus import Corpus
from ppkit.corpus.model import listing
from ppkit.studies.dataset import Dataset, Split, f1_scores, per_class, summarise
from ppkit.studies.maps import Map, class_terms, held_out_map, term_table
from ppkit.studies.methods import METHODS, check_methods, predict
from ppkit.studies.runner import Runner

_WORTH_WORKERS = 500  # documents; for fewer, starting workers takes longer than the work


@dataclass(repr=False)
class Evaluation:
    scores: pd.DataFrame  # for each method and fold
    ranking: pd.DataFrame  # means and spreads, the best method first
    predictions: pd.DataFrame  # each held-out document under each method; `row` is its position
    terms: pd.DataFrame
    map: Map | None
    map_rows: np.ndarray  # the positions in the corpus of the map's documents
    notes: list[str]

    @property
    def best(self) -> str:
        return self.ranking["method"].iloc[0]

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
        classes = np.union1d(part["label"], part["predicted"])
        counts = pd.crosstab(part["label"], part["predicted"])
        return counts.reindex(index=classes, columns=classes, fill_value=0)

    def mistakes(self, method: str | None = None) -> pd.DataFrame:
        """The most confident first. They often show a wrong label."""
        part = self._of(method)
        wrong = part[part["label"] != part["predicted"]].sort_values("score", ascending=False)
        return wrong.drop_duplicates("row").drop(columns=["method", "fold"]).reset_index(drop=True)

    def _of(self, method: str | None) -> pd.DataFrame:
        return self.predictions[self.predictions["method"] == (method or self.best)]


def _attempt(data: Dataset, split: Split, method: str) -> tuple | str:
    """Labels, scores and seconds; or the reason why the method cannot take this corpus."""
    start = time.perf_counter()
    try:
        return *predict(method, data, split)[:2], time.perf_counter() - start
    except ValueError as error:
        return str(error)


def evaluate(
    corpus: Corpus,
    methods: Sequence[str] = METHODS,
    *,
    folds: int = 5,
    train_size: int | None = None,
    seed: int = 0,
    runner: Runner | None = None,
) -> Evaluation:
    """Cross-validate the methods; with `train_size`, over `folds` random splits."""
    check_methods(
        methods := list(dict.fromkeys([methods] if isinstance(methods, str) else methods))
    )
    data, runner = Dataset.of(corpus, fields="gmkl-fields" in methods), runner or Runner()
    if runner.jobs is None and len(corpus) < _WORTH_WORKERS:
        runner = replace(runner, jobs=1)
    splits = data.folds(folds, seed) if train_size is None else data.splits(folds, train_size, seed)
    tasks = [(split, method) for method in methods for split in splits]
    results = runner.map(_attempt, data, tasks)
    reasons = {
        task[1]: why for task, why in zip(tasks, results, strict=True) if isinstance(why, str)
    }
    notes = [f"{method} is left out: {why}" for method, why in reasons.items()]
    if rare := [f"{name} ({n})" for name, n in sorted(Counter(data.labels).items()) if n < folds]:
        notes.append(
            f"classes with fewer documents than the {folds} folds: {listing(rare)}; "
            "each counts only in the folds where it occurs or is predicted"
        )
    if len(reasons) == len(methods):
        raise ValueError("; ".join(["no method could run", *notes[len(methods) - 1 :]]))
    rows, predictions, ids = [], [], np.array(corpus.ids, dtype=object)
    for (split, method), result in zip(tasks, results, strict=True):
        if method not in reasons:
            predicted, scores, seconds = result
            truth, names = data.labels[split.test], {"method": method, "fold": split.number}
            rows.append(names | f1_scores(truth, predicted) | {"seconds": seconds})
            documents = {"row": split.test, "id": ids[split.test], "label": truth}
            predictions.append(
                pd.DataFrame(names | documents | {"predicted": predicted, "score": scores})
            )
    try:
        picture = held_out_map(data, splits[0])
    except ValueError as error:
        picture = None
        notes.append(f"there is no map: {error}")
    table = pd.DataFrame(rows)
    ranking = summarise(table, ["method"])
    return Evaluation(
        table,
        ranking.sort_values("macro_f1", ascending=False, kind="stable", ignore_index=True),
        pd.concat(predictions, ignore_index=True),
        term_table(class_terms(data, splits[0]), picture),
        picture,
        splits[0].test,
        notes,
    )
