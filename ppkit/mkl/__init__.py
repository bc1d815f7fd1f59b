"""Multiple kernel learning (paper 2) as an estimator: base kernels, and several classes."""
