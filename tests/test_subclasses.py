"""A plain subclass, with an `__init__` of its own, is the estimator with those settings."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

import ppkit
from ppkit import lab


def subclass(kind, **fixed):
    class Mine(kind):
        def __init__(self, note="mine"):
            super().__init__(**fixed)
            self.note = note

    return Mine()


@pytest.mark.parametrize(
    ("name", "fixed", "use"),
    [
        ("ProjectionPursuit", {"search": "ga", "n_generations": 9, "random_state": 1}, "transform"),
        ("PursuitTree", {"n_groups": 4, "random_state": 1}, "decision_function"),
        ("GMKLClassifier", {"C": 3}, "decision_function"),
        ("TextVectorizer", {"min_df": 2}, "transform"),
        ("ViewVectorizer", {"views": ["words"]}, "transform"),
        ("TextClassifier", {"C": 1}, "decision_function"),
    ],
)
def test_it_clones_and_fits(name, fixed, use, support):
    kind, X = getattr(ppkit, name), support.texts
    if not name.startswith(("Text", "View")):
        X = ppkit.TextVectorizer().fit_transform(X)
    mine, plain = (
        sparse.csr_matrix(getattr(model.fit(X, support.labels), use)(X)).toarray()
        for model in (clone(subclass(kind, **fixed)), kind(**fixed))
    )
    assert np.array_equal(mine, plain)


def test_it_is_saved_and_raced(support, tmp_path):
    subclass(ppkit.TextClassifier, C=1).fit(support.texts, support.labels).save(tmp_path / "m")
    assert ppkit.load_model(tmp_path / "m").C == 1
    mine = {"mine": subclass(ppkit.ProjectionPursuit, search="pso", index="distance")}
    race = ppkit.compare_searches(support, mine, seeds=1, evaluations=210, runner=lab.Runner(1))
    assert race.runs["evaluations"].tolist() == [210, 210]
