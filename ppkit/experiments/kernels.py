"""Paper 2's experiment (§3): its protocol over random splits, beside the alternatives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import Pipeline, make_pipeline

from ppkit.base import Labels
from ppkit.experiments.dataset import Dataset, Split
from ppkit.experiments.pipelines import field_classifier, linear_svm, on_terms
from ppkit.experiments.runner import Runner
from ppkit.experiments.scores import per_class
from ppkit.experiments.trial import trial
from ppkit.mkl.estimator import SIGMAS, GMKLClassifier
from ppkit.text.fields import FieldVectorizer, side_by_side
from ppkit.text.inputs import Texts
from ppkit.text.weights import TextVectorizer

STUDY_METHODS = ("paper", "uniform", "best-single", "one-against-rest", "linear-svm")
FIELD_METHODS = ("gmkl-fields", "fields-uniform", "fields-linear-svm")  # and its two controls
_DESCRIBED = ("paper", "gmkl-fields")


class KernelStudy(NamedTuple):
    scores: pd.DataFrame  # for each method and split
    table: pd.DataFrame  # the protocol's means for each class
    svms: pd.DataFrame  # for each binary SVM: its sides, size, time, weights and descent


def kernel_methods(seed: int) -> dict[str, Pipeline]:
    """Most are the paper's protocol with one change. Tuning sees training documents only."""

    def protocol(grid: dict[str, list] | None = None, **changes: object) -> Pipeline:
        model = GMKLClassifier(C=10, multiclass="tree").set_params(**changes)
        if grid:
            inner = ShuffleSplit(1, test_size=1 / 3, random_state=seed)
            model = GridSearchCV(model, grid, scoring="f1_macro", cv=inner, error_score="raise")
        return on_terms(model, weighting="tfidf")

    penalties = {"C": [10**power for power in range(5)]}
    linear = linear_svm(seed)
    return {
        "paper": protocol(),
        "uniform": protocol(weights="uniform"),
        "best-single": protocol({"sigmas": [(sigma,) for sigma in SIGMAS]}),
        "one-against-rest": protocol(multiclass="ovr"),
        "paper-tuned": protocol(penalties),
        "uniform-tuned": protocol(penalties, weights="uniform"),
        "linear-svm": linear,
        "gmkl-fields": field_classifier(),
        "fields-uniform": field_classifier("uniform"),
        "fields-linear-svm": make_pipeline(_SideBySide(TextVectorizer(min_df="auto")), linear[-1]),
    }


class _SideBySide(FieldVectorizer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """The same fields as one matrix."""

    def fit_transform(self, X: Texts, y: object = None) -> sparse.csr_matrix:
        return side_by_side(self.fit_blocks(X))

    def transform(self, X: Texts) -> sparse.csr_matrix:
        return side_by_side(self.blocks(X))


def score_method(data: Dataset, split: Split, method: str) -> dict:
    model, fold = kernel_methods(split.seed)[method], data.texts(split)
    answers, scores = trial(model, fold)
    names = {"method": method, "fold": split.number}
    classes = (
        kernel_table(model[-1], fold.y, fold.y_new, answers["label"]) if method == "paper" else None
    )
    svms = describe_svms(model[-1], fold.y).to_dict("records") if method in _DESCRIBED else []
    return {
        "scores": names | scores,
        "classes": [] if classes is None else classes.to_dict("records"),
        "svms": [names | svm for svm in svms],
    }


def kernel_table(
    model: GMKLClassifier, y: Labels, y_new: Labels, predicted: Labels
) -> pd.DataFrame:
    """Paper 2's table. A class's seconds are those of the SVM that parts it from all the others."""
    table = per_class(y_new, predicted, model.classes_)
    alone = [
        (model.sides_ == side) & ((model.sides_ == side).sum(axis=1, keepdims=True) == 1)
        for side in (1, -1)
    ]
    table.insert(1, "training", [np.sum(np.asarray(y) == name) for name in model.classes_])
    table.insert(2, "seconds", model.seconds_ @ np.logical_or(*alone))
    return table


def describe_svms(model: GMKLClassifier, labels: np.ndarray) -> pd.DataFrame:
    """A row for each binary SVM of a model that was fitted to these labels."""
    return pd.DataFrame(
        {
            "svm": i + 1,
            "left": model.classes_[sides < 0].tolist(),
            "right": model.classes_[sides > 0].tolist(),
            "documents": int(np.isin(labels, model.classes_[sides != 0]).sum()),
            "seconds": float(model.seconds_[i]),
            "converged": bool(model.converged_[i]),
            "bounds": model.history_[i].tolist(),
            "shares": dict(zip(model.kernel_names_, model.shares_[i].tolist(), strict=True)),
            "block_shares": {
                name: float(shares[i]) for name, shares in model.block_shares_.items()
            },
            "weights": dict(zip(model.kernel_names_, model.weights_[i].tolist(), strict=True)),
        }
        for i, sides in enumerate(model.sides_)
    )


def run_kernels(
    data: Dataset, splits: Sequence[Split], runner: Runner, methods: Sequence[str] = STUDY_METHODS
) -> KernelStudy:
    data.count_for(*map(kernel_methods(0).get, methods))
    tasks = [(split, method) for method in methods for split in splits]
    results = runner.run(score_method, data, tasks)
    classes = [row for r in results for row in r["classes"]]
    means = pd.DataFrame(classes).groupby("class", as_index=False).mean()
    counts = ["training", "held_out"]
    means[counts] = means[counts].round().astype(int)
    return KernelStudy(
        pd.DataFrame([result["scores"] for result in results]),
        means,
        pd.DataFrame([svm for result in results for svm in result["svms"]]),
    )
