"""Paper 2's experiment (§3): its protocol over random splits, beside the alternatives."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ppkit.mkl.estimator import SIGMAS, GMKLClassifier
from ppkit.studies.dataset import Dataset, Split, f1_scores, per_class
from ppkit.studies.methods import predict
from ppkit.studies.runner import Runner

PROTOCOL: dict[str, Any] = {"C": 10, "multiclass": "tree"}
# Each is the paper's protocol with one change. Of several settings, training data chooses one.
VARIANTS: dict[str, list[dict[str, Any]]] = {
    "paper": [{}],
    "uniform": [{"weights": "uniform"}],
    "best-single": [{"sigmas": (sigma,)} for sigma in SIGMAS],
    "one-against-rest": [{"multiclass": "ovr"}],
    "paper-tuned": [{"C": 10**power} for power in range(5)],
    "uniform-tuned": [{"weights": "uniform", "C": 10**power} for power in range(5)],
}
STUDY_METHODS = ("paper", "uniform", "best-single", "one-against-rest", "linear-svm")


class KernelStudy(NamedTuple):
    scores: pd.DataFrame  # for each method and split
    table: pd.DataFrame  # the protocol's means for each class
    svms: pd.DataFrame  # for each binary SVM: its sides, size, time, weights and descent


def _fit(data: Dataset, split: Split, settings: dict[str, Any]) -> tuple[Any, np.ndarray]:
    train, test, _ = data.weighted(split, "tfidf")
    model = GMKLClassifier(**PROTOCOL | settings).fit(train, data.labels[split.train])
    return model, model.predict(test)


def score_method(data: Dataset, split: Split, method: str) -> dict[str, Any]:
    start, labels = time.perf_counter(), data.labels
    if method in VARIANTS:
        settings, *others = VARIANTS[method]
        if others:
            inner = data.folds(3, split.seed, split.train)[0]
            settings = max(
                VARIANTS[method],
                key=lambda s: f1_scores(labels[inner.test], _fit(data, inner, s)[1])["macro_f1"],
            )
        model, predicted = _fit(data, split, settings)
    else:
        predicted, _, model = predict(method, data, split)
    names = {"method": method, "fold": split.number}
    scores = f1_scores(labels[split.test], predicted) | {"seconds": time.perf_counter() - start}
    classes = per_class(labels[split.test], predicted, np.unique(labels))
    classes.insert(1, "training", [np.sum(labels[split.train] == c) for c in classes["class"]])
    svms = describe_svms(model, labels[split.train]) if method in ("paper", "gmkl-fields") else []
    return {
        "scores": names | scores,
        "classes": classes.to_dict("records"),
        "svms": [names | svm for svm in svms],
    }


def describe_svms(model: GMKLClassifier, labels: np.ndarray) -> list[dict[str, Any]]:
    """A row for each binary SVM of a model that was fitted to these labels."""
    return [
        {
            "svm": i + 1,
            "left": model.classes_[sides < 0].tolist(),
            "right": model.classes_[sides > 0].tolist(),
            "documents": int(np.isin(labels, model.classes_[sides != 0]).sum()),
            "seconds": float(model.seconds_[i]),
            "converged": bool(model.converged_[i]),
            "bounds": model.history_[i].tolist(),
            "weights": dict(zip(model.kernel_names_, model.weights_[i].tolist(), strict=True)),
        }
        for i, sides in enumerate(model.sides_)
    ]


def run_kernels(
    data: Dataset, splits: Sequence[Split], runner: Runner, methods: Sequence[str] = STUDY_METHODS
) -> KernelStudy:
    tasks = [(split, method) for method in methods for split in splits]
    results = runner.map(score_method, data, tasks)
    classes = [row for r in results if r["scores"]["method"] == "paper" for row in r["classes"]]
    return KernelStudy(
        pd.DataFrame([result["scores"] for result in results]),
        pd.DataFrame(classes).groupby("class", as_index=False).mean(),
        pd.DataFrame([svm for result in results for svm in result["svms"]]),
    )
