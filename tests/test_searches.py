from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import eigh
from sklearn.datasets import load_wine

from ppkit import ProjectionPursuit, chaos, projection_index
from ppkit.pursuit.archive import hypervolume_ratio
from ppkit.pursuit.gradient import _softmax_loss
from ppkit.pursuit.indices import INDICES
from ppkit.pursuit.searches import SEARCHES


def scatters(X, y):
    centres = np.array([X[y == c].mean(axis=0) for c in np.unique(y)])
    residuals = X - centres[np.unique(y, return_inverse=True)[1]]
    return (centres - X.mean(axis=0)).T @ (centres - X.mean(axis=0)), residuals.T @ residuals


@pytest.fixture(scope="module")
def spaces():
    return {}


@pytest.mark.parametrize("search", SEARCHES)
def test_search_nears_the_exact_optimum_and_front_on_text(search, posts, spaces):
    runs = [
        ProjectionPursuit(1, index="distance", search=search, random_state=seed).begin(
            *posts[:2], spaces
        )
        for seed in range(5)
    ]
    ends = [list(run)[-1] for run in runs]
    ratios = [end.score / runs[0].optimum() for end in ends]
    assert 0.97 <= np.median(ratios) <= max(ratios) <= 1 + 1e-9
    if ends[0].archive:
        exact = runs[0].swarm.space.exact_front()
        assert 0.93 < np.median([hypervolume_ratio(e.archive.objectives, exact) for e in ends]) <= 1


def test_the_small_space_holds_the_optimum_of_the_full_one(posts):
    X, y = posts[0][:, ::5], posts[1]
    B, W = scatters(X.toarray(), y)
    values, vectors = eigh(B, W + 2 * np.eye(len(W)))
    model = ProjectionPursuit(1, index="distance", search="exact", ridge=2).fit(X, y)
    assert model.index_value_ == pytest.approx(np.sqrt(values[-1]), rel=1e-6)
    assert abs(model.components_[0] @ vectors[:, -1]) > 0.9999 * np.linalg.norm(vectors[:, -1])


def test_the_front_reports_f1_and_f2_of_unit_directions():
    X, y = load_wine(return_X_y=True)
    B, W = scatters(X, y)
    run = ProjectionPursuit(1, search="mopso", n_generations=20, random_state=0).begin(X, y)
    archive = list(run)[-1].archive
    for position, objectives in zip(archive.positions, archive.objectives, strict=True):
        a = run.swarm.space.directions(position)[0]
        assert objectives == pytest.approx(np.sqrt([a @ B @ a, a @ W @ a + 1]), rel=1e-5)


@pytest.mark.parametrize(("search", "k"), [("pso", 1), ("cpso", 2), ("mopso", 1), ("mocpso", 3)])
def test_box_equals_a_plain_transcription_of_the_paper(search, k, posts):
    X, y = posts[0][:200], posts[1][:200]
    model = ProjectionPursuit(k, index="distance", search=search, space="box", n_generations=12)
    fast, plain = (model.set_params(random_state=4).begin(X, y) for _ in range(2))
    rng, stream = plain.swarm.rng, plain.swarm.stream

    def objectives(A):
        B, W = scatters(X @ A.T, y)
        return np.sqrt(np.trace(B)), np.sqrt(np.trace(W))

    def beats(p, q):
        return p != q and p[0] >= q[0] and p[1] <= q[1]

    x = rng.random((21, k, X.shape[1]), np.float32).astype(float)
    v, own, archive = np.zeros_like(x), [(objectives(A), A) for A in x], []
    for state in fast:
        now = [(objectives(A), A) for A in x]
        if search.startswith("mo"):
            own = [new if beats(new[0], old[0]) else old for new, old in zip(now, own, strict=True)]
            pool = dict(reversed(archive + now))
            archive = [(f, A) for f, A in pool.items() if not any(beats(g, f) for g in pool)]
            archive.sort(key=lambda member: -member[0][0])
            leaders = np.array([archive[i][1] for i in rng.integers(len(archive), size=21)])
        else:
            own = [
                max(pair, key=lambda m: m[0][0] / m[0][1]) for pair in zip(own, now, strict=True)
            ]
        (f1, f2), best = max(archive or own, key=lambda m: m[0][0] / m[0][1])
        assert np.abs(state.positions - x).max() < 1e-5
        assert state.score == pytest.approx(f1 / f2, rel=1e-5)
        cm1, cm2 = stream(2, x.size).reshape(2, *x.shape)
        pulls = cm1 * (np.array([A for _, A in own]) - x) + cm2 * (
            (leaders if archive else best) - x
        )
        v = np.clip(0.6 * v + 1.7 * pulls, 0, 1)
        x = np.clip(x + v, 0, 1)


@pytest.mark.parametrize("index", INDICES)
def test_box_scores_more_particles_than_one_pass_holds(index, posts):
    swarm = ProjectionPursuit(index=index, space="box", n_particles=50).begin(*posts[:2]).swarm
    positions = swarm.start()
    expected = [projection_index(posts[0] @ A.T, posts[1], index) for A in positions]
    assert swarm.score(positions) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("space", ["box", "ridge"])
@pytest.mark.parametrize("search", SEARCHES)
def test_every_search_spends_the_same_budget_and_improves(search, space, posts):
    calls = []

    def index(Z, y):
        calls.append(Z.shape)
        return projection_index(Z, y)

    settings = {"n_particles": 8, "n_generations": 25, "random_state": 0}
    model = ProjectionPursuit(1, index=index, search=search, space=space, **settings).fit(
        *posts[:2]
    )
    assert calls == [(len(posts[1]), 1)] * 200
    # As printed, a swarm may never better its first generation.
    assert model.history_.max() > model.history_[0] or (space == "box" and "pso" in search)


def test_chaos_is_the_only_difference_between_pso_and_cpso(posts, spaces):
    def history(search, stream=None):
        run = ProjectionPursuit(index="lda", search=search, n_generations=20, random_state=0)
        run = run.begin(*posts[:2], spaces)
        if stream:
            run.swarm = replace(run.swarm, stream=stream(np.random.default_rng(0)))
        return [state.score for state in run]

    assert history("pso") != history("cpso")
    assert history("pso", chaos.uniform_stream) == history("cpso", chaos.uniform_stream)


def test_refinement_gradient_matches_finite_differences(posts, rng):
    run, d = ProjectionPursuit().begin(*posts[:2]), posts[0].shape[1]
    loss = _softmax_loss(run.data, run.codes, rng.random(d), 0.2, 2)
    point, nudge = rng.normal(size=(2, 2 * d + 15))
    rise = loss(point + 1e-6 * nudge)[0] - loss(point - 1e-6 * nudge)[0]
    assert loss(point)[1] @ nudge == pytest.approx(rise / 2e-6, rel=1e-5)
