"""Texts → matrices: words, counts, weights and views."""

from ppkit.text.documents import Documents
from ppkit.text.views import ViewVectorizer
from ppkit.text.weights import FieldVectorizer, TextVectorizer
from ppkit.text.words import analyze

__all__ = ["Documents", "FieldVectorizer", "TextVectorizer", "ViewVectorizer", "analyze"]
