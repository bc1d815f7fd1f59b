"""Projection pursuit (paper 1). An index scores, a space holds the particles, a search moves them."""

from ppkit.pursuit.estimator import ProjectionPursuit
from ppkit.pursuit.indices import projection_index

__all__ = ["ProjectionPursuit", "projection_index"]
