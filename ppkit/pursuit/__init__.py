"""Projection pursuit (paper 1): an index scores particles, a space holds them, a search moves."""

from ppkit.pursuit.estimator import ProjectionPursuit
from ppkit.pursuit.indices import projection_index
from ppkit.pursuit.memory import sharing_work
from ppkit.pursuit.tree import PursuitTree

__all__ = ["ProjectionPursuit", "PursuitTree", "projection_index", "sharing_work"]
