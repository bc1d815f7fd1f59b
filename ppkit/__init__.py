"""Projection pursuit and multiple kernel learning for text.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "Corpus": "corpus",
    "load_corpus": "corpus",
    "load_documents": "corpus",
    "read_page": "corpus",
    "TextVectorizer": "text",
    "FieldVectorizer": "text",
    "ViewVectorizer": "text",
    "zaslavskii": "chaos",
    "ProjectionPursuit": "pursuit",
    "projection_index": "pursuit",
    "GMKLClassifier": "mkl",
    "PursuitTree": "pursuit",
    "TextClassifier": "models.classifier",
    "load_model": "models.classifier",
    "field_classifier": "models.methods",
    "compare_searches": "studies.comparison",
    "evaluate": "studies.evaluation",
    "classify": "studies.labelling",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ppkit' has no attribute {name!r}")
    return getattr(import_module(f"ppkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
