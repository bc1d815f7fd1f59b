"""F1 values, their means, and intervals for paired differences."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.metrics import f1_score, precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

from ppkit.base import are_lists


def f1_scores(truth: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """Over the classes that occur or are predicted. Each may be a list of labels for a document."""
    if are_lists(truth):
        binariser = MultiLabelBinarizer().fit([*truth, *predicted])  # type: ignore[misc]
        marks = binariser.transform(truth), binariser.transform(predicted)
        return {
            f"{k}_f1": float(f1_score(*marks, average=k, zero_division=0))
            for k in ("macro", "micro")
        }
    truth, predicted = np.asarray(truth, str), np.asarray(predicted, str)
    classes = np.setdiff1d(np.union1d(truth, predicted), [""])
    macro = f1_score(truth, predicted, labels=classes, average="macro", zero_division=0)
    return {"macro_f1": float(macro), "micro_f1": float(np.mean(truth == predicted))}


def summarise(scores: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Means over folds, with the standard deviations of the two F1 values."""
    return scores.groupby(by, sort=False, as_index=False).agg(
        macro_f1=("macro_f1", "mean"),
        micro_f1=("micro_f1", "mean"),
        macro_sd=("macro_f1", "std"),
        micro_sd=("micro_f1", "std"),
        seconds=("seconds", "mean"),
    )


def with_spread(summary: pd.DataFrame) -> pd.DataFrame:
    """Each F1 column as "mean ± s.d."."""
    table = summary.drop(columns=["macro_sd", "micro_sd"])
    for kind in ("macro", "micro"):
        spread = summary[f"{kind}_sd"].map(lambda sd: "" if pd.isna(sd) else f" ± {sd:.3f}")
        table[f"{kind}_f1"] = summary[f"{kind}_f1"].map("{:.3f}".format) + spread
    return table


def per_class(truth: ArrayLike, predicted: ArrayLike, classes: np.ndarray) -> pd.DataFrame:
    labels: np.ndarray | None = classes
    if are_lists(truth):
        binariser, labels = MultiLabelBinarizer(classes=classes), None
        truth, predicted = binariser.fit_transform(truth), binariser.transform(predicted)
    values = precision_recall_fscore_support(
        truth, predicted, labels=labels, average=None, zero_division=0
    )
    columns = ("precision", "recall", "f1", "held_out")
    return pd.DataFrame({"class": classes, **dict(zip(columns, values, strict=True))})


def interval(differences: np.ndarray, overlap: float = 0) -> dict[str, float]:
    """The mean `effect`, and its 95% interval from `low` to `high`.

    Where training sets overlap, Nadeau and Bengio widen it by held-out over training documents.
    """
    n, mean = len(differences), np.mean(differences)
    if n < 2:
        return {"effect": mean, "low": np.nan, "high": np.nan}
    margin = stats.t.ppf(0.975, n - 1) * np.sqrt((1 / n + overlap) * np.var(differences, ddof=1))
    return {"effect": mean, "low": mean - margin, "high": mean + margin}


def holm(p_values: np.ndarray) -> np.ndarray:
    """p-values corrected for their number."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)
