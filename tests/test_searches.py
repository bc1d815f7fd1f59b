from itertools import islice

import numpy as np
import pytest
from scipy.linalg import eigh
from scipy.stats import entropy
from sklearn.datasets import load_wine

from ppkit import ProjectionPursuit, projection_index
from ppkit.fast.streams import uniform_stream
from ppkit.pursuit.front import hypervolume_ratio
from ppkit.pursuit.indices import INDICES
from ppkit.pursuit.refine import _softmax_loss, term_freedom
from ppkit.pursuit.searches import SEARCHES
from ppkit.pursuit.sharing import sharing_work
from ppkit.swarms import Archive, Box, OwnBests, Swarm


def scatters(X, y):
    centres = np.array([X[y == c].mean(axis=0) for c in np.unique(y)])
    residuals = X - centres[np.unique(y, return_inverse=True)[1]]
    return (centres - X.mean(axis=0)).T @ (centres - X.mean(axis=0)), residuals.T @ residuals


BUILT_IN = [name for name in SEARCHES if name not in ("exact", "random", "gradient")]


@pytest.fixture(scope="module", autouse=True)
def shared_spaces():
    with sharing_work():
        yield


def watch(posts, k=1, **settings):
    run = ProjectionPursuit(k, index="distance", **settings).begin(*posts[:2])
    return run, list(run)


@pytest.mark.parametrize("search", BUILT_IN)
def test_a_search_starts_cold_and_beats_random_search(search, posts):
    def shares(search):
        runs = [watch(posts, search=search, random_state=seed) for seed in range(5)]
        return (
            np.median([[s[0].score, s[-1].score] for _, s in runs], axis=0) / runs[0][0].optimum()
        )

    first, last = shares(search)
    assert first < 0.75 and max(0.95, shares("random")[1]) < last <= 1 + 1e-9


def test_the_archive_nears_the_exact_front_which_is_an_eigenproblem(posts):
    run, states = watch(posts, search="mopso", random_state=0)
    space = run.swarm.space
    spread, gram = space.centres @ space.centres.T, space.basis @ space.basis.T
    mus = np.r_[0, np.geomspace(1e-3, 1e6, 400)] * np.linalg.norm(spread, 2)
    best = np.array([eigh(spread - mu * np.eye(16), gram)[1][:, -1] for mu in mus])
    best = (best / np.linalg.norm(best, axis=1, keepdims=True))[:, None]
    exact = space.exact_front()
    assert hypervolume_ratio(space.objectives(best, space.moments(best)), exact) == pytest.approx(
        1, abs=0.005
    )
    first, last = (hypervolume_ratio(states[i].archive.objectives, exact) for i in (0, -1))
    assert first + 0.3 < last and 0.8 < last <= 1


@pytest.mark.parametrize("size", [4, 9, 100])
def test_a_space_of_any_size_holds_the_same_optimum(size, posts):
    run, _ = watch(posts, search_size=size, n_generations=1)
    assert run.swarm.space.size == size
    assert run.optimum() == pytest.approx(watch(posts, n_generations=1)[0].optimum(), rel=1e-6)


def test_too_much_inertia_scatters_the_swarm_and_too_little_freezes_it(posts):
    def last_step(inertia):
        states = watch(posts, search_size=100, inertia=inertia, n_generations=200, random_state=0)[
            1
        ]
        return np.linalg.norm(states[-1].positions - states[-2].positions, axis=2).mean()

    assert last_step(0.1) < 0.001 and last_step(1.2) > 0.5


def test_inertia_falls_from_its_first_value_to_its_last(posts):
    run = ProjectionPursuit(inertia=(0.9, 0.4), n_generations=7).begin(*posts[:2])
    assert [run.swarm.inertia for _ in run][:6] == pytest.approx([0.9, 0.8, 0.7, 0.6, 0.5, 0.4])


@pytest.mark.parametrize("settings", [{}, {"chaos": "tent"}, {"from_archive": True}])
def test_a_users_search_gets_the_same_problem_as_a_built_in_one(settings, posts):
    named, by_hand = (
        ProjectionPursuit(search=search, n_generations=20, random_state=0, **settings).fit(
            *posts[:2]
        )
        for search in ("mopso", lambda swarm: SEARCHES["mopso"](swarm))
    )
    assert np.array_equal(named.components_, by_hand.components_)
    assert by_hand.n_evaluations_ == 420


def test_a_users_search_with_no_archive_serves_k_a_within_its_budget(posts):
    def twice(swarm):
        for state in SEARCHES["pso"](swarm):
            swarm.score(state.positions)
            yield state

    model = ProjectionPursuit(3, search=twice, from_archive=True, n_evaluations=500, random_state=0)
    assert model.fit(*posts[:2]).n_evaluations_ == 462 and len(model.history_) == 11
    assert np.linalg.matrix_rank(model.components_) == 3 and len(model.front_) >= 3


def test_mcpso_is_four_swarms_of_which_the_master_also_follows_the_slaves(posts):
    run, states = watch(
        posts, search="mcpso", space="box", n_particles=8, n_generations=2, random_state=0
    )
    x, scores = states[0].positions, run.swarm.score(states[0].positions)
    fresh = (
        ProjectionPursuit(1, search="mcpso", space="box", random_state=0).begin(*posts[:2]).swarm
    )
    leaders = [max((i % 4, i % 4 + 4), key=scores.__getitem__) for i in range(8)]
    best_slave = max(leaders[1:4], key=scores.__getitem__)
    v = np.zeros_like(x)
    v[::4] = 0.8 * fresh.random(x[::4]) * (x[best_slave] - x[::4])
    v += 1.7 * fresh.stream(2, x.size)[1].reshape(x.shape) * (x[leaders] - x)
    assert states[1].positions == pytest.approx((x + v.clip(0, 1)).clip(0, 1), abs=1e-6)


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
    run = ProjectionPursuit(1, search="mopso", ridge=1, n_generations=20).begin(X, y)
    archive = list(run)[-1].archive
    for position, objectives in zip(archive.positions, archive.objectives, strict=True):
        a = run.swarm.space.directions(position)[0]
        assert objectives == pytest.approx(np.sqrt([a @ B @ a, a @ W @ a + 1]), rel=1e-5)


@pytest.mark.parametrize(("search", "k"), [("pso", 1), ("cpso", 2), ("mopso", 1), ("mocpso", 3)])
def test_box_equals_a_plain_transcription_of_the_paper(search, k, posts):
    X, y = posts[0][:200], posts[1][:200]
    model = ProjectionPursuit(k, index="distance", search=search, space="box", n_generations=12)
    model.set_params(inertia=0.7, c1=0.9, c2=0.3)  # all different, so that no swap can hide
    fast, plain = (model.set_params(random_state=4).begin(X, y) for _ in range(2))
    rng, stream = plain.swarm.rng, plain.swarm.chaos if "c" in search else plain.swarm.stream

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
        p, g = np.array([A for _, A in own]), leaders if archive else best
        v = np.clip(0.7 * v + 0.9 * cm1 * (p - x) + 0.3 * cm2 * (g - x), 0, 1)
        x = np.clip(x + v, 0, 1)


@pytest.mark.parametrize("index", INDICES)
def test_box_scores_more_particles_than_one_pass_holds(index, posts):
    swarm = ProjectionPursuit(index=index, space="box", n_particles=50).begin(*posts[:2]).swarm
    positions = swarm.start()
    expected = [projection_index(posts[0] @ A.T, posts[1], index) for A in positions]
    assert swarm.score(positions) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("space", ["box", "ridge"])
@pytest.mark.parametrize("search", [*BUILT_IN, "random"])
def test_every_search_spends_the_same_budget(search, space, posts):
    calls = []

    def index(Z, y):
        calls.append(Z.shape)
        return projection_index(Z, y)

    settings = {"n_particles": 8, "n_generations": 25, "random_state": 0}
    model = ProjectionPursuit(1, index=index, search=search, space=space, **settings).fit(
        *posts[:2]
    )
    assert calls == [(len(posts[1]), 1)] * 200
    assert model.n_evaluations_ == 200
    found = projection_index(posts[0] @ model.components_.T, posts[1])
    assert model.index_value_ == pytest.approx(found, rel=1e-4)


def test_chaos_is_the_only_difference_between_pso_and_cpso(posts):
    def history(search, stream=None):
        run = ProjectionPursuit(index="lda", search=search, n_generations=20, random_state=0)
        run = run.begin(*posts[:2])
        if stream:
            run.swarm.stream = run.swarm.chaos = stream(np.random.default_rng(0))
        return [state.score for state in run]

    assert history("pso") != history("cpso")
    assert history("pso", uniform_stream) == history("cpso", uniform_stream)


def test_refinement_gradient_matches_finite_differences(posts, rng):
    run, d = ProjectionPursuit().begin(*posts[:2]), posts[0].shape[1]
    loss = _softmax_loss(run.data, run.codes, rng.random(d), 0.2, 2)
    point, nudge = rng.normal(size=(2, 2 * d + 15))
    rise = loss(point + 1e-6 * nudge)[0] - loss(point - 1e-6 * nudge)[0]
    assert loss(point)[1] @ nudge == pytest.approx(rise / 2e-6, rel=1e-5)


def test_term_freedom_is_the_root_of_a_divergence(posts):
    X, codes = posts[0].toarray(), np.unique(posts[1], return_inverse=True)[1]
    shares = np.array([X[codes == c].mean(axis=0) for c in range(5)]) * len(X) / 5 + 0.1
    divergence = entropy(shares, np.ones((5, 1)))
    freedom = term_freedom(posts[0], codes)
    assert freedom == pytest.approx(
        np.sqrt(divergence) * freedom[0] / np.sqrt(divergence[0]), abs=0.01
    )
    assert np.sum((X * freedom) ** 2) == pytest.approx(np.sum(X**2))


@pytest.mark.parametrize("space", ["box", "ridge"])
def test_annealing_accepts_worse_moves_while_it_is_hot_and_fewer_when_cold(space, posts):
    run, states = watch(posts, search="sa", space=space, n_generations=200, random_state=0)
    steps = np.diff([run.swarm.score(state.positions) for state in states], axis=0)
    hot, cold = np.mean(steps[:40] < -1e-9), np.mean(steps[-40:] < -1e-9)
    assert hot > 0.015 and cold < hot / 2


def test_the_kit_alone_has_the_papers_settings_and_takes_any_labels():
    X, y = load_wine(return_X_y=True)
    swarm = Swarm(Box(X, 3 - y), seed=0)
    assert (swarm.n_particles, swarm.inertia, swarm.c1, swarm.c2) == (21, 0.6, 1.7, 1.7)
    state = next(SEARCHES["mocpso"](swarm))
    assert state.score == pytest.approx(projection_index(X @ state.best.T, y), rel=1e-4)
    with pytest.raises(ValueError, match="178 documents, but 100 labels"):
        Box(X, y[:100])


def test_the_archive_holds_a_hundred():
    line = np.arange(150.0)[:, None] * [1, 2]
    assert len(Archive().admit(line, line, np.zeros(150)).positions) == 100


def test_an_undefined_score_is_the_worst_and_a_tie_keeps_the_earlier_position():
    X, y = load_wine(return_X_y=True)
    swarm = Swarm(Box(X, y), lambda moments: np.array([np.nan, 2, 1]), n_particles=3, seed=0)
    first, second = islice(SEARCHES["pso"](swarm), 2)
    assert second.score == 2 and np.array_equal(second.best, first.positions[1])
    own = OwnBests(np.zeros((1, 1, 2)))
    states = [own.record(np.full((1, 1, 2), place), np.ones(1)) for place in (3, 4)]
    assert states[1].best.tolist() == [[3, 3]]
