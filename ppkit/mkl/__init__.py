"""Multiple kernel learning by the radius–margin bound (paper 2)."""

from ppkit.mkl.estimator import GMKLClassifier, TooLargeError

__all__ = ["GMKLClassifier", "TooLargeError"]
