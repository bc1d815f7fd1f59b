"""A cosine, a clip and a random generator that the compiler can turn into vector instructions."""

import numpy as np

from ppkit.fast import compiled

# The odd coefficients of Chebyshev's approximation to sin(2πs), exact to rounding for |s| ≤ 1/4.
_SINE = (
    6.28318530717958,
    -41.34170224039508,
    81.60524927502529,
    -76.70585964739314,
    42.05868830240238,
    -15.094471554054136,
    3.8169967608105932,
    -0.6909330342703184,
)


def plain_cos_2pi(x: np.ndarray) -> np.ndarray:
    return np.cos(2 * np.pi * x)


@compiled
def cos_2pi(x: float) -> float:
    """For x in [0, 1]. Unlike a library's cosine, it gives the same bits on every machine."""
    s = abs(x - 0.5) - 0.25  # cos(2πx) = sin(2πs)
    c, s2 = _SINE, s * s
    s4 = s2 * s2  # Estrin's scheme, whose parts do not wait for each other
    low = c[0] + c[1] * s2 + (c[2] + c[3] * s2) * s4
    high = c[4] + c[5] * s2 + (c[6] + c[7] * s2) * s4
    return s * (low + high * (s4 * s4))


@compiled
def clipped(value: float, low: float, high: float) -> float:
    """`np.clip`; but what has decayed toward the denormal numbers, which are slow, becomes 0."""
    value = value if value > low else low
    value = value if value < high else high
    return value if abs(value) > np.float32(1e-30) else np.float32(0)  # type: ignore[return-value]


def plain_xoshiro(state: np.ndarray) -> np.ndarray:
    """Blackman and Vigna's xoshiro128+: step each column of four uint32, for one number."""
    s0, s1, s2, s3 = state
    numbers, shifted = ((s0 + s3) >> 8) / 2**24, s1 << 9
    s2 ^= s0
    s3 ^= s1
    s1 ^= s2
    s0 ^= s3
    s2 ^= shifted
    s3[:] = (s3 << 11) | (s3 >> 21)
    return numbers


@compiled
def xoshiro(
    s0: np.ndarray, s1: np.ndarray, s2: np.ndarray, s3: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out`, stepping the generators as often as that takes."""
    for start in range(0, len(out), len(s0)):
        target = out[start : start + len(s0)]
        for i in range(len(target)):
            a, b, c, d = s0[i], s1[i], s2[i] ^ s0[i], s3[i] ^ s1[i]
            target[i] = np.float32(np.int32(np.uint32(a + s3[i]) >> 8)) * np.float32(2.0**-24)
            s0[i], s1[i], s2[i], s3[i] = a ^ d, b ^ c, c ^ (b << 9), (d << 11) | (d >> 21)
