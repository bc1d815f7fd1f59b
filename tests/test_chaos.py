import numpy as np
import pytest
from scipy import stats

from ppkit import chaos, zaslavskii
from ppkit.fast import compiled
from ppkit.fast.streams import uniform_stream
from ppkit.pursuit.chaotic_maps import CHAOTIC_MAPS, shuffled, stream_of


def test_first_states_are_the_reference_values():
    x, y = zaslavskii(4)
    assert x == pytest.approx([0.41291854, 0.10647297, 0.53191975, 0.58563732], abs=1e-8)
    assert y == pytest.approx([0.81399570, -0.81348479, 0.74394781, -0.94291664], abs=1e-8)


@pytest.mark.parametrize(("v", "a", "r"), [(400, 12.6695, 3), (0.3, -2, 0.5)])
def test_every_step_follows_the_equations_with_a_library_cosine(v, a, r):
    x, y = zaslavskii(20_000, -3.2, 0.5, v=v, a=a, r=r)
    assert y[1:] == pytest.approx(np.cos(2 * np.pi * x[:-1]) + np.exp(-r) * y[:-1], abs=1e-14)
    assert np.abs((x[:-1] + v + a * y[1:] - x[1:] + 0.5) % 1 - 0.5).max() < 1e-11
    assert np.abs(y).max() <= 1 / (1 - np.exp(-r))


def test_lyapunov_exponent_is_the_reference_and_negative_without_a_kick():
    assert chaos.lyapunov() == pytest.approx(3.68, abs=0.1)
    assert chaos.lyapunov(a=0.1) < 0


@pytest.mark.parametrize("make", [chaos.chaotic_stream, uniform_stream])
def test_streams_are_seeded_nearly_uniform_and_fresh(make):
    first, again = (make(np.random.default_rng(1)) for _ in range(2))
    numbers = first(2, 50_001)
    assert np.array_equal(numbers, again(2, 50_001))
    assert stats.kstest(numbers.ravel(), "uniform").statistic < 0.02
    assert np.mean(first(2, 50_001) == numbers) < 0.001


@pytest.mark.parametrize(
    ("step", "distribution"),
    [
        (CHAOTIC_MAPS["logistic"], "arcsine"),
        (CHAOTIC_MAPS["chebyshev"], "arcsine"),
        (CHAOTIC_MAPS["tent"], "uniform"),
        (
            lambda x: 2 * x if x < 0.5 else 2 * x - 1,
            "uniform",
        ),  # for one number, and dies in floats
    ],
)
def test_other_maps_follow_their_rule_and_never_collapse(step, distribution, rng):
    orbits = stream_of(step, rng)(3000, 50).astype(float)
    assert orbits[1:] == pytest.approx(np.vectorize(step)(orbits[:-1]), abs=1e-5)
    assert stats.kstest(orbits[-500:].ravel(), distribution).statistic < 0.02


def test_a_map_that_leaves_the_interval_is_refused(rng):
    with pytest.raises(ValueError, match=r"\[0, 1\]"):
        stream_of(lambda x: 5 * x * (1 - x), rng)


def test_a_column_follows_one_orbit_until_it_is_shuffled(rng):
    def error(x):  # eq. 1 and 2 with r so large that y forgets its past
        return np.abs((x[0] + 2 * np.cos(2 * np.pi * x[0]) - x[1] + 0.5) % 1 - 0.5).mean()

    def stream():
        return chaos.chaotic_stream(np.random.default_rng(0), a=2, r=50)

    plain, mixed = stream()(2, 3000), shuffled(stream(), rng)(2, 3000)
    assert error(plain) < 1e-5 < 0.2 < error(mixed)
    assert np.array_equal(np.sort(plain, None), np.sort(mixed, None))


@pytest.mark.parametrize("bad", [{"n": -1}, {"n": 3, "r": -1}, {"n": 3, "x0": np.nan}])
def test_impossible_settings_are_refused(bad):
    with pytest.raises(ValueError, match="finite"):
        zaslavskii(**bad)


def test_code_compiles_where_it_cannot_be_cached():
    assert compiled(eval("lambda x: 2 * x"))(21) == 42  # it has no file, so no cache folder


def test_without_a_kick_to_speak_of_a_gap_shrinks_as_the_fixed_points_jacobian_says():
    a, r = 0.1, 0.5  # the orbit settles at x = 1/4, where the cosine's slope is −2π
    jacobian = [[1 - 2 * np.pi * a, a * np.exp(-r)], [-2 * np.pi, np.exp(-r)]]
    expected = np.log(np.abs(np.linalg.eigvals(jacobian)).max())
    assert chaos.lyapunov(a=a, r=r) == pytest.approx(expected, abs=0.005)
