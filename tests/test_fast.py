"""Each trick against its plain twin."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import sparse

from ppkit.app.pieces import code_points
from ppkit.fast import gaussians, hashing, numbers, pairs, products, projection, smo


def test_cosine_and_clip():
    x = np.linspace(0, 1, 1001)
    assert list(map(numbers.cos_2pi, x)) == pytest.approx(numbers.plain_cos_2pi(x), abs=1e-14)
    assert [numbers.clipped(v, 0.2, 0.7) for v in x] == x.clip(0.2, 0.7).tolist()


def test_random_numbers(rng):
    state = rng.integers(1, 2**32, (4, 50), np.uint32)
    twin, out = state.copy(), np.empty(250, np.float32)
    numbers.xoshiro(*state, out)
    assert np.array_equal(out, np.concatenate([numbers.plain_xoshiro(twin) for _ in range(5)]))


def test_a_swarms_projection(posts, rng):
    X, codes = posts[0], np.unique(posts[1], return_inverse=True)[1]
    positions = rng.random((30, 2, X.shape[1]), np.float32)
    fast, plain = (
        projection.Projector(X, codes)(positions),
        projection.plain_project(X, codes, positions),
    )
    for ours, theirs in zip([*fast[:2], fast[2](29)], [*plain[:2], plain[2](29)], strict=True):
        assert ours == pytest.approx(theirs, rel=1e-4)


def test_the_table_of_gaussians(rng):
    sigmas, distances = (0.3, 2), np.float32(rng.random((40, 40)) ** 4)
    distances = (distances + distances.T) * (1 - np.eye(40, dtype="f4"))
    table, plain = gaussians.GaussianTable(sigmas, 2), gaussians.plain_gaussians(distances, sigmas)
    table.add_to(K := np.zeros_like(distances), distances, np.array([0.4, 0.6]))
    assert pytest.approx(0.4 * plain[0] + 0.6 * plain[1], abs=3e-7) == K
    u, v = rng.normal(size=(2, 40))
    assert table.forms(distances, u, v) == pytest.approx(
        np.array([u @ plain @ u, v @ plain @ v]), abs=1e-4
    )


def test_products(posts, rng):
    X, Y = posts[2], sparse.csr_matrix(posts[0])
    assert products.inner_products(X, Y) == pytest.approx(
        products.plain_inner_products(X, Y), abs=1e-6
    )
    K, (u, v) = products.inner_products(X, X), rng.normal(size=(2, X.shape[0]))
    assert products.quadratic_forms(K, u, v) == pytest.approx(
        products.plain_quadratic_forms(K, u, v)
    )


@given(st.text("ab1 \n.+ж好😍한", max_size=30))
@example("a好好好好b")
def test_runs_and_tokens(text):
    for most_han in (2, 5):
        found = hashing.runs(*code_points(f" {text}"), most_han)[0].tolist()
        assert sorted(found) == sorted(hashing.plain_runs(text, most_han))
    codes, kinds = code_points(text)
    found = hashing.tokens(codes, kinds, True)[0].tolist()
    assert sorted(found) == sorted(hashing.plain_tokens(text, kinds[:-1].tolist()))


def test_keys_of_spans():
    text, starts, ends = "not good, 不好", np.array([0, 4, 10]), np.array([8, 8, 12])
    plain = [hashing.plain_key(piece, False) for piece in ("not good", "good", "不好")]
    assert hashing.span_keys(code_points(text)[0], starts, ends).tolist() == plain


def test_smo(rng):
    points, signs = rng.normal(size=(150, 5)), np.where(rng.random(150) < 0.3, 1.0, -1.0)
    problem = points @ points.T + np.eye(150), signs, signs, np.zeros(150), 1e-9
    assert smo.maximise(*problem).u == pytest.approx(smo.plain_maximise(*problem), abs=1e-7)


@pytest.mark.parametrize("count", [2, 3])
def test_products_in_pairs(count, rng):
    X = sparse.random(30, 17, 0.2, "csr", random_state=0)
    for matrix in (X, X.T):
        vectors = rng.normal(size=(count, matrix.shape[1]))
        assert pairs.times(matrix, vectors) == pytest.approx(pairs.plain_times(matrix, vectors))
