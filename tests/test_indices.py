import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import zscore
from sklearn.datasets import load_iris

from ppkit import ProjectionPursuit, projection_index
from ppkit.pursuit.front import hypervolume_ratio
from ppkit.pursuit.indices import INDICES, pairwise, pairwise_slope
from ppkit.swarms import Archive, dominates, least_crowded

X, y = load_iris(return_X_y=True)
BEST = np.array([0.20874182, 0.38620369, -0.55401172, -0.70735040])


@pytest.mark.parametrize(
    ("Z", "values"),
    [
        (X[:, 0], [1.12438546, 6.24149021, 0.18014696, 0.61870573, 0.83257904]),
        (X[:, 2:], [3.21719174, 5.77747350, 0.55685097, 0.95622324, 0.99022350]),
        (X @ BEST, [2.44852370, 3.05151713, 0.80239553, 0.96987219, 0.99239540]),
    ],
)
def test_reference_values_on_iris(Z, values):
    names = ["f1", "f2", "distance", "lda", "pairwise"]
    assert [projection_index(Z, y, name) for name in names] == pytest.approx(values, abs=1e-7)


def test_exact_solutions_are_the_reference_values():
    def exact(k, index, table=X):
        return ProjectionPursuit(k, index=index, search="exact", ridge=0).fit(table, y)

    assert abs(exact(1, "distance").components_[0] @ BEST) == pytest.approx(1)
    assert exact(2, "lda").index_value_ == pytest.approx(0.97656137)
    assert projection_index(exact(2, "lda").transform(X), y, "lda") == pytest.approx(0.97656137)
    pda = exact(1, "pda", scaled := zscore(X, ddof=1))
    assert pda.index_value_ == pytest.approx(0.87709145)
    assert projection_index(scaled @ pda.components_.T, y, "pda") == pytest.approx(0.87709145)


@pytest.mark.parametrize("index", INDICES)
def test_index_ignores_shift_and_rotation_and_falls_with_shuffled_labels(index, rng):
    Z, turn = X[:, 2:], np.array([[0.6, 0.8], [-0.8, 0.6]])
    value = projection_index(Z, y, index)
    assert projection_index(Z @ turn + 1e3, y, index) == pytest.approx(value)
    assert projection_index(Z, rng.permutation(y), index) < 0.7 * value


def test_centres_are_not_weighted_by_class_size():
    assert projection_index([0, 1, 2, 5], list("aaab"), "f1") == pytest.approx(np.hypot(1, 3))


@pytest.mark.parametrize("index", ["lda", "pairwise"])
def test_singular_scatter_is_an_error(index):
    with pytest.raises(ValueError, match="singular"):
        projection_index(X[:, [0, 0]], y, index)


def test_pairwise_slope_matches_finite_differences(rng):
    swarm = ProjectionPursuit().begin(X[:, :2], y).swarm
    moments = swarm.space.moments(swarm.start()[:1])
    nudge = 1e-7 * rng.normal(size=moments.centres.shape)
    up, down = (pairwise(moments._replace(centres=moments.centres + s * nudge)) for s in (1, -1))
    assert (pairwise_slope(moments) * nudge).sum() == pytest.approx((up - down)[0] / 2, rel=1e-4)


@given(st.lists(st.lists(st.tuples(*[st.integers(0, 5)] * 2), min_size=1), min_size=1, max_size=4))
def test_archive_holds_exactly_the_undominated_points(batches):
    archive = Archive()
    for batch in map(np.array, batches):
        archive = archive.admit(batch, batch.astype(float), np.zeros(len(batch)))
    seen = {point for batch in batches for point in batch}

    def beats(p, q):
        return p != q and p[0] >= q[0] and p[1] <= q[1]

    expected = sorted(q for q in seen if not any(beats(p, q) for p in seen))
    assert sorted(map(tuple, archive.objectives)) == expected
    assert np.array_equal(archive.positions, archive.objectives)
    assert all(dominates(np.array(p), np.array(q)) == beats(p, q) for p in seen for q in seen)


def test_a_full_archive_drops_the_crowded_and_keeps_the_ends():
    line = np.array([0, 4.9, 5, 5.1, 10])[:, None] * [1, 1]
    archive = Archive(capacity=4).admit(line, line, np.arange(5.0))
    assert archive.objectives[:, 0].tolist() == [10, 5.1, 4.9, 0]
    assert archive.best(2)[:, 0].tolist() == [10, 5.1]


def test_hypervolume_of_a_known_front():
    exact = np.array([[1.0, 1], [0, 0]])
    assert hypervolume_ratio(exact[:1], exact) == pytest.approx(0.11 / 0.21)


def test_classes_without_spread_have_no_distance_index():
    with pytest.raises(ValueError, match="undefined"):
        projection_index([1, 1, 4, 4], list("aabb"))


def test_crowding_weighs_each_objective_by_its_own_range():
    front = np.array([[10, 1000], [9, 500], [8, 490], [3, 480], [2, 100], [0, 0.0]])
    # The neighbours' gaps, as shares of the ranges: 0.71, 0.62, 0.99 and 0.78.
    assert least_crowded(front, 5).tolist() == [0, 1, 3, 4, 5]
    front[:, 1] = [1000, 900, 800, 500, 490, 0]  # and now 0.40, 1.00, 0.91 and 0.80
    assert least_crowded(front, 5).tolist() == [0, 2, 3, 4, 5]
