"""Projection pursuit (paper 1): an index scores particles, a space holds them, a search moves."""

from ppkit.pursuit.estimator import ProjectionPursuit
from ppkit.pursuit.indices import projection_index

__all__ = ["ProjectionPursuit", "projection_index"]
