"""Pursuit on plain tables, with labels and without; and fronts of users' own objectives."""

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import subspace_angles
from sklearn.datasets import load_wine

import ppkit
from ppkit import ProjectionPursuit, lab
from ppkit.lab.tour import geodesic

X, y = load_wine(return_X_y=True, as_frame=True)


@pytest.fixture(scope="module")
def planted():
    """Two clumps along one direction of a table that is otherwise Gaussian."""
    rng = np.random.default_rng(1)
    table, direction = rng.normal(size=(400, 8)), np.arange(8.0) / np.sqrt(140)
    clumps = rng.choice([-0.95, 0.95], 400) + 0.3 * rng.normal(size=400)
    return table + np.outer(clumps - table @ direction, direction), direction


@pytest.mark.parametrize("model", [ProjectionPursuit, ppkit.PursuitTree])
def test_no_columns_unit_matters(model):
    def output(table):
        fitted = model(random_state=0).fit(table, y)
        return (getattr(fitted, "transform", None) or fitted.predict_proba)(table)

    assert output(X * np.geomspace(1e-5, 1e4, 13)) == pytest.approx(output(X), abs=1e-3)


def test_a_term_matrix_keeps_its_ridge_of_one(posts):
    auto, one = (ProjectionPursuit(ridge=r, random_state=0).fit(*posts[:2]) for r in ("auto", 1))
    assert np.array_equal(auto.components_, one.components_)


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("index", ["holes", "kurtosis", lambda Z, y: -stats.kurtosis(Z[:, 0])])
def test_the_whole_table_is_searched(index, labelled, planted):
    table, direction = planted
    model = ProjectionPursuit(1, index=index, n_generations=60, n_restarts=4, random_state=0)
    model.fit(table, np.arange(400) % 3 if labelled else None)
    assert abs(model.components_[0] @ direction) > 0.97


def test_indices_without_labels_against_closed_forms(rng):
    ring = np.c_[np.cos(np.arange(12) * np.pi / 6), np.sin(np.arange(12) * np.pi / 6)]
    assert ppkit.projection_index(ring @ [[3, 1], [0, 2]], index="holes") == pytest.approx(1)
    z = rng.exponential(size=50)
    expected = np.log(stats.kurtosis(z, fisher=False) / 3)
    assert ppkit.projection_index(z, index="kurtosis") == pytest.approx(abs(expected))
    with pytest.raises(ValueError, match="without labels, take index='holes'"):
        ProjectionPursuit().fit(X)


def test_documents_need_no_labels(posts):
    model = ProjectionPursuit(index="holes", n_generations=60, random_state=0).fit(posts[0])
    start = (
        model.transform(posts[2]),
        model.set_params(n_generations=1).fit(posts[0]).transform(posts[2]),
    )
    found, first = (ppkit.projection_index(points, index="holes") for points in start)
    assert found > first + 0.02  # on held-out documents


def test_own_objectives_give_a_front_with_its_directions():
    def objectives(Z, labels):
        return ppkit.projection_index(Z, labels, "lda"), abs(stats.skew(Z[:, 0]))

    model = ProjectionPursuit(1, objectives=objectives, n_generations=8, random_state=0).fit(X, y)
    again = [objectives(X.to_numpy() @ member.T, y) for member in model.front_components_]
    assert len(again) > 1 and model.front_ == pytest.approx(np.array(again))


def test_decomposition_leaves_far_less_of_the_front_than_the_papers_swarm(posts):
    left = {}
    for search, chaos in [("mopso", None), ("dmopso", None), ("dmopso", "zaslavskii")]:
        model = ProjectionPursuit(1, search=search, chaos=chaos, search_size=60, random_state=0)
        run = model.begin(*posts[:2])
        front, exact = run.finish().last.archive.objectives, run.swarm.space.exact_front()
        left[search, chaos] = 1 - lab.hypervolume_ratio(front, exact)
    paper, *ours = left.values()
    assert min(ours) > 0 and max(ours) < paper / 8 and ours[0] != ours[1]


def test_igd_of_a_known_front():
    exact = np.linspace([0, 0], [4, 30], 1001)
    assert lab.igd(exact[[0, -1]], exact) == pytest.approx(np.sqrt(2) / 4, rel=0.01)


def test_poles_go_by_correlation_and_become_named_arrows():
    points = ProjectionPursuit(random_state=0).fit_transform(X, y)
    ends, r = lab.poles(points, X), X.corrwith(X.assign(z=points[:, 0])["z"]).sort_values()
    assert ends[0][0][:3] == list(r.index[:3]) and ends[0][1][0] == r.index[-1]
    assert ends.arrows["flavanoids"][0] == pytest.approx(r["flavanoids"])
    ax = lab.plot_map(points, poles=ends)
    assert "flavanoids" in [text.get_text() for text in ax.texts] and not ax.get_title()


def test_a_geodesic_turns_at_an_even_pace_to_the_other_plane(rng):
    start, end = (np.linalg.qr(rng.normal(size=(6, 2)))[0].T for _ in range(2))
    whole = subspace_angles(start.T, end.T)
    for step, frame in enumerate(geodesic(start, end, 4), 1):
        assert frame @ frame.T == pytest.approx(np.eye(2))
        assert subspace_angles(start.T, frame.T) == pytest.approx(whole * step / 4)
    assert subspace_angles(frame.T, end.T) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("labels", [y, y == 0, None])
def test_a_tour_glides_to_a_better_view(labels, tmp_path):
    tour = lab.Tour(X, labels, n_generations=60)
    assert np.abs(np.diff(tour.frames, axis=0)).max() < 0.2 and tour.index[-1] > tour.index[0]
    tour.save(tmp_path / "tour.html")
    assert "proline" in (tmp_path / "tour.html").read_text(encoding="utf-8")


def test_the_front_runs_from_underfitting_to_overfitting():
    known, new = lab.Front().scores.T
    assert known[-1] > known[0] + 0.1 and new.max() > max(new[0], new[-1]) + 0.015
