"""Texts → term matrices: words, counts, weights and fields."""
