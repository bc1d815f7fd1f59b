"""Estimators that take texts: the named methods, and the text classifier with its file."""
