"""Projection pursuit (paper 1) as an estimator: the repaired space, more indices and searches."""
