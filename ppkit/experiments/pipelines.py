"""The two papers' methods from texts to labels, as ppkit sets them, and their peer."""

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from ppkit.experiments.libsvm import Libsvm
from ppkit.mkl.estimator import GMKLClassifier
from ppkit.pursuit.estimator import ProjectionPursuit
from ppkit.text.fields import FieldVectorizer
from ppkit.text.weights import TextVectorizer


def on_terms(*steps: BaseEstimator, weighting: str = "ltc") -> Pipeline:
    return make_pipeline(TextVectorizer(weighting, "auto"), *steps)


def default_map(seed: int) -> Pipeline:
    return on_terms(ProjectionPursuit(random_state=seed), Libsvm(class_weight="balanced"))


def linear_svm(seed: int) -> Pipeline:
    return on_terms(LinearSVC(random_state=seed, class_weight="balanced"))


def quick_gmkl(weights: str = "learn") -> GMKLClassifier:
    """It stops a few steps early, when the bound is within about 0.3% of its least."""
    return GMKLClassifier(weights=weights, class_weight="balanced", tol=0.01)


def field_classifier(weights: str = "learn") -> Pipeline:
    """Documents in fields → labels, by GMKL with a linear kernel for each field: `gmkl-fields`.

    The bound may give the text no weight, so θ is moved at least halfway back to equal weights.
    """
    gmkl = quick_gmkl(weights).set_params(sigmas=(), linear=True, C=5, shrink="auto")
    return make_pipeline(FieldVectorizer(TextVectorizer(min_df="auto")), gmkl)
