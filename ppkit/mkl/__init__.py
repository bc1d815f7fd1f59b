"""Multiple kernel learning by the radius–margin bound (paper 2)."""

from ppkit.mkl.estimator import GMKLClassifier

__all__ = ["GMKLClassifier"]
